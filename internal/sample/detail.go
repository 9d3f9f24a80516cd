package sample

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"time"
)

const (
	clients = 400
	// leakOdds is one tool result in how many shows a key, for masking to find.
	leakOdds = 500
)

var (
	replyModels = []string{replyModel, replyModel, "anthropic/claude-sonnet-4.5", "openai/gpt-5-mini", "google/gemini-2.5-pro"}
	agents      = []string{
		"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36",
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36",
		"Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/%d.0", "arbe-cli/0.%d.0"}
	places = [][5]string{{"AMS", "NL", "EU", "Amsterdam", "Europe/Amsterdam"}, {"CPH", "DK", "EU", "Copenhagen", "Europe/Copenhagen"},
		{"FRA", "DE", "EU", "Berlin", "Europe/Berlin"}, {"EWR", "US", "NA", "New York", "America/New_York"},
		{"SJC", "US", "NA", "San Jose", "America/Los_Angeles"}, {"NRT", "JP", "AS", "Tokyo", "Asia/Tokyo"}}
	noClientCertificate = json.RawMessage(`{"certPresented":"0","certVerified":"NONE","certRevoked":"0","certIssuerDN":"","certSubjectDN":"",` +
		`"certIssuerDNRFC2253":"","certSubjectDNRFC2253":"","certIssuerDNLegacy":"","certSubjectDNLegacy":"","certSerial":"","certIssuerSerial":"",` +
		`"certSKI":"","certIssuerSKI":"","certFingerprintSHA1":"","certFingerprintSHA256":"","certNotBefore":"","certNotAfter":""}`)
)

// detailer gives a played rally's bare records the text and fields that real ones have.
type detailer struct {
	writer
	clients [clients]client
	// results are recent tool results. Agents often read the same thing again.
	results [16]string
}

// client is a person, and what stays the same in their requests.
type client struct {
	id, house   string
	headers, cf Object
}

func newDetailer(seed uint64) *detailer {
	d := &detailer{Rand: rand.New(rand.NewPCG(seed, 0)), vocabulary: vocabulary()}
	var house string
	for i := range d.clients {
		if i%10 == 0 {
			house = d.one("%u")
		}
		place, address := places[d.IntN(len(places))], fmt.Sprintf("2001:db8:%x:%x::%x", d.IntN(1<<16), d.IntN(1<<16), d.IntN(1<<16))
		d.clients[i] = client{id: d.one("%u"), house: house,
			headers: Object{"accept": "*/*", "accept-encoding": "gzip, br", "accept-language": "en-US,en;q=0.9", "authorization": "REDACTED",
				"cf-connecting-ip": address, "cf-ipcountry": place[1], "cf-visitor": `{"scheme":"https"}`, "connection": "Keep-Alive",
				"content-type": "application/json", "cookie": "REDACTED", "host": "app.example", "origin": "https://app.example",
				"sec-fetch-dest": "empty", "sec-fetch-mode": "cors", "sec-fetch-site": "same-origin", "x-forwarded-proto": "https",
				"x-real-ip": address, "user-agent": fmt.Sprintf(agents[d.IntN(len(agents))], 138+d.IntN(6))},
			cf: Object{"colo": place[0], "country": place[1], "continent": place[2], "city": place[3], "timezone": place[4],
				"asn": 64512 + d.IntN(40), "asOrganization": d.one("%M Networks"), "postalCode": strconv.Itoa(1000 + d.IntN(9000)),
				"latitude": fmt.Sprintf("%.5f", 60*d.Float64()), "longitude": fmt.Sprintf("%.5f", 120*d.Float64()), "httpProtocol": "HTTP/2",
				"requestPriority": "weight=220;exclusive=1", "edgeRequestKeepAliveStatus": 1, "tlsVersion": "TLSv1.3",
				"tlsCipher": "AEAD-AES128-GCM-SHA256", "tlsClientAuth": noClientCertificate, "verifiedBotCategory": ""}}
		d.reconnect(&d.clients[i])
	}
	return d
}

// reconnect changes what is new with each TLS connection.
func (d *detailer) reconnect(c *client) {
	secret := func() string { return d.one("%x%x%x%x%x%x%x%x") }
	random, _ := hex.DecodeString(secret())
	maps.Copy(c.cf, Object{"clientTcpRtt": d.length(18, 0.7), "tlsClientHelloLength": strconv.Itoa(1700 + d.IntN(400)),
		"tlsClientRandom":          base64.StdEncoding.EncodeToString(random),
		"tlsExportedAuthenticator": Object{"clientHandshake": secret(), "serverHandshake": secret(), "clientFinished": secret(), "serverFinished": secret()}})
}

func (d *detailer) entry(e *Entry, from *client, model string) {
	message, _ := e.Payload["message"].(Object)
	switch e.Payload["type"] {
	case "chat":
		e.Author, e.Payload["text"] = from.id, d.write(sentences, d.length(45, 1.1))
	case "pi.chunk":
		e.Payload["delta"] = d.one("%s")
	case "pi.assistant":
		d.assistant(message, model)
	case "pi.tool_result":
		message["content"].([]Object)[0]["text"] = d.toolResult(message["isError"] == true)
	}
}

func (d *detailer) assistant(message Object, model string) {
	content := message["content"].([]Object)
	switch block := content[0]; {
	case block["type"] == "toolCall":
		block["arguments"] = Object{"input": d.write([]string{"%p", "rg -n '%i' src/%m", "bun test %p", "%w %w %m"}, 1)}
	case d.IntN(6) == 0:
		block["text"] = d.write(sentences, d.length(200, 0.9)) + "\n\n```ts\n" + d.write(codeLines, d.length(250, 0.9)) + "\n```"
	default:
		block["text"] = d.write(sentences, d.length(240, 1))
	}
	if d.IntN(5) == 0 {
		message["content"] = []Object{{"type": "thinking", "thinking": d.write(sentences, d.length(250, 0.9))}, content[0]}
	}
	input, output := d.length(2500, 1), d.length(150, 0.9)
	message["model"] = model
	message["usage"] = Object{"input": input, "output": output, "cacheRead": d.IntN(2) * d.length(6000, 1), "cost": Object{"total": dollars(int64(input + 5*output))}}
}

func (d *detailer) toolResult(failed bool) string {
	if failed {
		return d.one("exit status 1: Error: %S\n    at %i (/workspace/%p:%n:%n)")
	}
	if d.IntN(leakOdds) == 0 {
		return d.one("NODE_ENV=production\nOPENROUTER_API_KEY=sk-or-v1-%x%x%x%x%x%x%x%x")
	}
	result := &d.results[d.IntN(len(d.results))]
	if *result == "" || d.IntN(8) != 0 {
		*result = d.write(toolOutputs[d.IntN(len(toolOutputs))], d.length(550, 1.45))
	}
	return *result
}

func (d *detailer) tailItem(i *Invocation, from *client) Object {
	if d.IntN(3) == 0 {
		d.reconnect(from)
	}
	item := i.TailItem()
	from.headers["cf-ray"], from.headers["content-length"] = i.Ray, strconv.Itoa(40+d.length(60, 1))
	maps.Copy(item["event"].(Object)["request"].(Object), Object{"headers": from.headers, "cf": from.cf})
	maps.Copy(item, Object{"cpuTime": d.length(14, 0.8), "executionModel": "stateless", "diagnosticsChannelEvents": []Object{}})
	return item
}

// price varies a charge by its cost, so that both sides say the same.
func price(c Charge, model string) Charge {
	if c.Seam != "gate" {
		c.Model, c.OutputTokens = model, int(c.Micros/37)
	}
	c.InputTokens = int(c.Micros) - 5*c.OutputTokens
	return c
}

func ledgerRow(c Charge, thread string, from *client) Object {
	return Object{"id": c.ID, "created_at": c.Time.Format(time.RFC3339Nano), "seam": c.Seam, "key_source": c.KeySource, "cost_usd": c.Dollars(),
		"trace_id": c.Trace, "thread_id": thread, "house_id": from.house, "model": c.Model, "input_tokens": c.InputTokens, "output_tokens": c.OutputTokens}
}

func (d *detailer) generation(c Charge, from *client) Object {
	event := c.Generation()
	event["distinct_id"] = from.id
	maps.Copy(event["properties"].(Object), Object{"$ai_latency": dollars(int64(d.length(1200, 0.6)) * 1000), "$ai_http_status": 200,
		"$lib": "posthog-node", "$lib_version": "5.8.2", "$geoip_disable": true})
	return event
}
