package normalize

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const (
	clientIP   = "203.0.113.77"
	clientIPv6 = "2001:db8::77"
	clientCity = "Gammel Skagen"

	clientRequest = `{"url":"https://a/","method":"GET","headers":{"cf-ray":"8a-AMS","cf-connecting-ip":"` + clientIP + `","cf-ipcity":"` + clientCity +
		`","x-forwarded-for":"` + clientIPv6 + `, 198.51.100.1"},"cf":{"asOrganization":"\"A}\"","city":"` + clientCity + `","latitude":"57.7351","colo":"AMS"}}`
	clientProperties = `{"$ai_trace_id":"t","$ai_total_cost_usd":1,"$ip":"` + clientIP + `","$geoip_latitude":57.7351,"$set":{"$geoip_city_name":"` + clientCity +
		`"},"$set_once":{"$initial_geoip_city_name":"` + clientCity + `"}}`
	clientItem = `{"eventTimestamp":1780495509000,"logs":[{"message":["blocked ` + clientIP + `:443"]}],"event":{"request":` + clientRequest + `}}`
)

func enforce(t testing.TB, m Masking) {
	if err := m.Enforce(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = Masking{}.Enforce() })
}

func (r *recorder) everything() string {
	return fmt.Sprint(r.events, r.tally, r.spans, each(r.rejects, func(r Reject) string { return r.Reason + string(r.Raw) }))
}

func clientForms() map[string]string {
	const row, header = "u,$ai_generation,2026-06-03T14:05:09Z,", "uuid,event,timestamp,"
	cell := `"` + strings.ReplaceAll(clientProperties, `"`, `""`) + `"`
	dotted := header + "properties.$ai_total_cost_usd,properties.$ip,properties.$set.$geoip_city_name\n"
	event := `{"uuid":"u","event":"$ai_generation","timestamp":1780495509,"properties":` + clientProperties + `}`
	indented, _ := json.MarshalIndent(json.RawMessage(clientItem), "", "    ")
	_, headless, _ := strings.Cut(string(indented), `"cf": {`)
	return map[string]string{
		"wrangler":       string(indented),
		"tail worker":    "[" + clientItem + "]",
		"logpush":        `{"EventTimestampMs":1780495509000,"Logs":[{"Message":["ip:","` + clientIP + `",` + marshal(clientRequest) + `]}]}`,
		"logged object":  `{"eventTimestamp":1780495509000,"logs":[{"message":[{"colo":"AMS","city":"` + clientCity + `","clientIp":"` + clientIPv6 + `"}]}]}`,
		"pretty":         prettyHeader + "  (log) { ip: \x1b[32m'" + clientIP + "'\x1b[39m, \x1b[32m'cf-ipcity'\x1b[39m: '" + clientCity + "' }\n  (log) { colo: 'AMS', latitude: 57.7351 }\n",
		"fly text":       flyText("09", `GET / remote_addr=`+clientIP+`:5 Forwarded: for="[`+clientIPv6+`]:4"`),
		"fly JSON":       `{"timestamp":"2026-06-03T14:05:09Z","instance":"i","region":"ams","message":` + marshal(`{"fly-client-ip":"`+clientIP+`"}`) + `}`,
		"batch export":   event,
		"other event":    `{"uuid":"u","event":"view","timestamp":1780495509,"ip":"` + clientIP + `","properties":{"from":"` + clientIP + `","geoip_city":"` + clientCity + `"}}`,
		"webhook":        `{"event":` + event + `,"person":{"properties":` + clientProperties + `}}`,
		"query":          `{"columns":["uuid","event","timestamp","properties"],"results":[["u","$ai_generation",1780495509,` + marshal(clientProperties) + `]]}`,
		"CSV":            header + "properties\n" + row + cell + "\n",
		"dotted CSV":     dotted + row + "1," + clientIP + "," + clientCity + "\n",
		"cut short":      clientItem + "\n" + clientItem[:len(clientItem)-20],
		"no head":        headless + "\n" + clientItem,
		"no time":        clientItem + strings.Replace(clientItem, "1780495509000", `"`+clientIP+`"`, 1),
		"long row":       header + "properties\n" + row + cell + "\n" + row + cell + ",more\n",
		"short row":      dotted + row + "1,,\n" + row + clientIP + "," + clientCity + "\n",
		"broken string":  event + `{"uuid":"v","event":"e","properties":` + marshal(clientProperties[:len(clientProperties)-5]) + `}`,
		"many addresses": flyText("09", "x-forwarded-for: 10.0.0."+strings.Join(strings.Split("1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17", " "), ", 10.0.0.")+", "+clientIP),
	}
}

func TestClientsAreHiddenInEveryForm(t *testing.T) {
	for name, text := range clientForms() {
		enforce(t, Masking{KeepClients: true})
		kept := readLoosely(t, text, inUTC)
		contains(t, kept.everything(), map[bool]string{false: clientIP, true: clientIPv6}[name == "logged object"])
		enforce(t, Masking{})
		hidden := checkRead(t, text, "")
		equal(t, name+": ids", hidden.ids(), kept.ids())
		equal(t, name+": tally", hidden.tally, kept.tally)
		for _, fact := range []string{clientIP, clientIPv6, "198.51.100.1", "Skagen", "Gammel", "57.7351"} {
			if len(hidden.events) == 0 || strings.Contains(hidden.everything(), fact) {
				t.Errorf("%s: %s is in %s", name, fact, hidden.everything())
			}
		}
	}
}

func TestOnlyClientsAreHidden(t *testing.T) {
	equal(t, "a request", read(t, clientItem, Input{}).events[0].Raw, `{"eventTimestamp":1780495509000,"logs":[{"message":["blocked [masked]:443"]}],"event":{"request":`+
		`{"url":"https://a/","method":"GET","headers":{"cf-ray":"8a-AMS","cf-connecting-ip":"[masked]","cf-ipcity":"[masked]","x-forwarded-for":"[masked], [masked]"},"cf":"[masked]"}}}`)
	for _, line := range []string{"connect ETIMEDOUT 192.0.2.1:5432", "forwarded: 3 messages at 14:05:09", "weather city=Paris color=blue", "skip=1.2.3.4 ip=unknown"} {
		equal(t, line, only(t, read(t, flyText("09", line), Input{}).events).Message, line)
	}
	equal(t, "a longer address", only(t, read(t, flyText("09", "ip=1.2.3.4 to 11.2.3.45"), Input{}).events).Message, "ip=[masked] to 11.2.3.45")
	equal(t, "chat", only(t, read(t, entry("a", 0, `{"type":"chat","text":"ip=1.2.3.4 cf: {}"}`), Input{Thread: "t"}).events).Message, "ip=1.2.3.4 cf: {}")
}

func FuzzClients(f *testing.F) {
	for _, text := range clientForms() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, document := range []string{text, `"` + text + `"`, marshal([]string{text, marshal(text)})} {
			r := reader{}
			r.newEvent(Wrangler, kindLog, []byte(document))
			r.hideClients(r.event[:])
			for _, got := range [][]byte{r.event[0].Raw, r.withoutClients([]byte(document))} {
				if json.Valid([]byte(document)) && !json.Valid(got) {
					t.Errorf("%s became %s", document, got)
				}
			}
		}
	})
}
