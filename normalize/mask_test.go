package normalize

import (
	"fmt"
	"strings"
	"testing"
)

// The secrets are built from parts so that scanners do not take them for real ones.
var (
	fakeHex = strings.Repeat("0a1b2c3d", 4)
	fakeKey = "sk-" + "or-v1-" + fakeHex
)

func TestMask(t *testing.T) {
	for text, want := range map[string]string{
		"key=" + fakeKey + ", next":                       "key=sk-[masked], next",
		"sk-" + "ant-api03-" + fakeHex + "_-x":            "sk-[masked]",
		"?key=AI" + "za" + fakeHex + "abc&x":              "?key=AIza[masked]&x",
		"AK" + "IA0123456789ABCDEF":                       "AKIA[masked]",
		"xox" + "b-12-34-" + fakeHex:                      "xoxb-[masked]",
		"Authorization: Bearer abc123.def-456=":           "Authorization: Bearer [masked]",
		"Bearer FlyV1 fm2_" + fakeHex + ",fm2_" + fakeHex: "Bearer FlyV1 [masked],fm2_[masked]",
		"ey" + "JhbGciOiJIUzI1NiJ9.eyJzdWIiOjF9.c2ln-_.":  "eyJ[masked].",
		"postgres://me:p@ss/w0rd@db:5432/x":               "postgres://me:[masked]@db:5432/x",
		"redis://:hunter2@db/0?a=b@c":                     "redis://:[masked]@db/0?a=b@c",
		"host=db password=abc":                            "host=db password=[masked]",
		"\x1b[32m" + fakeKey + "\x1b[0m":                  "\x1b[32msk-[masked]\x1b[0m",
		"token%3D" + fakeKey:                              "token%3Dsk-[masked]",
		`"a\n` + fakeKey + `\nb"`:                         `"a\nsk-[masked]\nb"`,
		`"{\"a\":\"\\t` + fakeKey + `\"}"`:                `"{\"a\":\"\\tsk-[masked]\"}"`,
		`"\u0073k\u002d` + fakeHex + `\u0061z"`:           `"\u0073k\u002d[masked]"`,
		`"https:\/\/me:a\u0026b\u0040host\/"`:             `"https:\/\/me:[masked]\u0040host\/"`,
		`"Bearer ab\/cd+1234"`:                            `"Bearer [masked]"`,
		`["Bearer","abc12345"]`:                           `["Bearer","[masked]"]`,
	} {
		// Every alignment, since the search takes four bytes at a step.
		for indent := range 4 {
			pad := strings.Repeat(" ", indent)
			equal(t, text, string(Mask([]byte(pad+text))), pad+want)
		}
		equal(t, "masking twice", string(Mask([]byte(want))), want)
	}
	for prefix := range strings.FieldsSeq("arbe_ phx_ ghp_ github_pat_ sb_secret_ sbp_ fm1r_") {
		equal(t, prefix, string(Mask([]byte("("+prefix+fakeHex+")"))), "("+prefix+"[masked])")
	}
}

func TestMaskLeavesOrdinaryText(t *testing.T) {
	for _, text := range []string{
		"task-force-on-very-long-hyphenated-names", "risk-" + fakeHex, "sk-learn", "arbe_thread_entries", "arbe-thread-" + threadID,
		"the bearer of bad news", "Bearer tokens expire.", "Basic understanding", "Bearer REDACTED", "ASIA-PACIFIC", "QUJDeyJhbGciOiJI.a.b",
		"https://host:8080/a@b", "https://medium.example/@me:x@y", "http://[::1]:80/@", `{"url":"https://a.example","mail":"x:y@z"}`, `a\`, "",
	} {
		equal(t, text, string(Mask([]byte(text))), text)
	}
}

func TestNothingGivenOutHoldsASecret(t *testing.T) {
	for name, text := range map[string]string{
		"entry":   entry(fakeKey, 0, `{"type":"`+fakeKey+`","traceId":"`+fakeKey+`","error":"a\n`+fakeKey+`"}`),
		"worker":  tailItemAt(0, "https://u:"+fakeHex+"@a/", "["+fakeKey+"] "+fakeKey+"=1 key="+fakeKey+" password="+fakeHex),
		"joined":  `{"eventTimestamp":1780495509000,"logs":[{"message":["Bearer", "` + fakeHex + `"]}]}`,
		"pretty":  prettyHeader + "  (log) { auth: 'Bearer " + fakeHex + "' }\n",
		"fly":     flyText("09", "url=postgres://u:"+fakeHex+"@db/x") + "stray " + fakeKey,
		"ledger":  "created_at,cost_usd,model\n2026-06-03T14:05:09Z,1," + fakeKey + "\n2026-06-03T14:05:09Z," + fakeKey + ",m\n",
		"posthog": `{"uuid":"u","event":"` + fakeKey + `","timestamp":1780495509,"properties":"{\"k\":\"\\u0073k-` + fakeHex + `\"}"}`,
		"broken":  chat("a", 0) + `{"id":"` + fakeKey,
	} {
		out := readLoosely(t, text, Input{Thread: "t1", Zone: inUTC.Zone})
		all := fmt.Sprint(out.events, out.tally, each(out.rejects, func(r Reject) string { return r.Reason + string(r.Raw) }))
		if len(out.events) == 0 || strings.Contains(all, fakeHex[:16]) {
			t.Errorf("%s: %s", name, all)
		}
	}
}

func TestRecordsThatDifferOnlyInASecretStayTwo(t *testing.T) {
	first, second := only(t, read(t, flyText("09", fakeKey+"1"), Input{}).events), only(t, read(t, flyText("09", fakeKey+"2"), Input{}).events)
	equal(t, "messages", first.Message, second.Message)
	equal(t, "same id", first.ID == second.ID, false)
}
