package normalize

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

var ownPatterns = Masking{Patterns: []string{`(acme|zenith)_\w+`, `iban=(?P<secret>\S+)`, `\b4\d{15}\b`, `Søren \pL+`, `CORP\\\w+`, `me_x y`}}

func TestPatterns(t *testing.T) {
	enforce(t, ownPatterns)
	for text, want := range map[string]string{
		"a acme_1, acme_2":                       "a [masked], [masked]",
		"overlap acme_x y.":                      "overlap [masked].",
		`{"a":"iban=DK50","b":"acme_\u0031"}`:    `{"a":"iban=[masked]","b":"[masked]"}`,
		`{"card":4111111111111111,"acme_k":[]}`:  `{"card":"[masked]","[masked]":[]}`,
		`["S\u00f8ren Ask\n", "CORP\\ann"]`:      `["[masked]\u000a", "[masked]"]`,
		`["{\"a\":\"iban=DK50\",\"b\":1}"]`:      `["{\"a\":\"iban=[masked]\",\"b\":1}"]`,
		`{"cut":"\u0061cme_1 \n4111111111111111`: `{"cut":"[masked] \n[masked]`,
	} {
		equal(t, text, string(Mask([]byte(text))), want)
		equal(t, "masking twice", string(Mask([]byte(want))), want)
	}
}

func TestPatternsReachEveryFieldAndChangeNoID(t *testing.T) {
	for name, text := range map[string]string{
		"entry":   `{"id":"acme_hush","ts":1780495509000,"threadId":"acme_hush","payload":{"type":"acme_hush","text":"iban=hush"}}`,
		"worker":  tailItemAt(0, "https://a/acme_hush", "[acme_hush] acme_hush=1 iban=hush", "[dispatch.gate] @acme_hush iban=hush"),
		"pretty":  prettyHeader + "  (log) iban=hush\n",
		"fly":     flyText("09", "iban=hush") + "stray acme_hush",
		"ledger":  "created_at,cost_usd,model\n2026-06-03T14:05:09Z,1,acme_hush\n2026-06-03T14:05:09Z,acme_hush,m\n",
		"posthog": `{"uuid":"u","event":"acme_hush","timestamp":1780495509,"properties":"{\"k\":\"\\u0061cme_hush\"}"}`,
		"table":   "id,status,sandbox_id\nacme_hush,iban=hush,s\n",
	} {
		enforce(t, Masking{})
		before := readLoosely(t, text, inUTC)
		enforce(t, ownPatterns)
		after := readLoosely(t, text, inUTC)
		equal(t, name+": ids", after.ids(), before.ids())
		if len(after.events) == 0 || strings.Contains(after.everything(), "hush") {
			t.Errorf("%s: %s", name, after.everything())
		}
	}
}

func TestPatternsThatAreRefused(t *testing.T) {
	for pattern, want := range map[string]string{`hush(?=x)`: "pattern 2 is not a regular", `\d{12,19}`: "pattern 2 matches in 1780495509123", `[0-9a-f-]{36}`: "spoil ids"} {
		said := fmt.Sprint(Masking{Patterns: []string{"a_b", pattern}}.Enforce())
		contains(t, said, want)
		equal(t, "quoted", strings.Contains(said, pattern), false)
	}
}

func FuzzPatterns(f *testing.F) {
	enforce(f, ownPatterns)
	f.Add(`{"a":"iban=\"x\\","b":[4111111111111111,"CORP\\n"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, document := range []string{"[" + text + "]", `"` + text + `"`, marshal([]string{marshal(text), " acme_hush"})} {
			if got := Mask([]byte(document)); json.Valid([]byte(document)) && !json.Valid(got) || strings.HasSuffix(string(got), ` acme_hush"]`) {
				t.Errorf("%s became %s", document, got)
			}
		}
	})
}
