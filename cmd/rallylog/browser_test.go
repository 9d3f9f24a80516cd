package main

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"rallylog/internal/sample"
	"rallylog/internal/testkit/browser"
)

func TestInABrowser(t *testing.T) {
	u := newUser(t)
	u.run(0, "demo")
	s, b := u.serve(), browser.Start(t)

	// From the overview to a finding, its rally and a record.
	b.Open(s.link)
	equal(t, b.Eval("location.href"), s.origin+"/")
	equal(t, b.Text(".card.number:nth-child(2) .figure"), "8")
	b.Click(`a[href*="kind=wait_until_cut"]`)
	b.Click(`tbody a[href^="/rally/"]`)
	mentions(t, b.Text(".finding"), "lost_terminal", "Cloudflare cut short")
	mentions(t, b.Text(".message.reply"), "ready to tag")
	mentions(t, b.Text(".span.gate"), "gate: NO to polo", "$0.000")
	b.Eval(`document.querySelector(".waterfall > [tabindex='0']").focus()`)
	b.Press(kb.ArrowDown + kb.ArrowDown + kb.Enter)
	b.Await("dialog pre:not([aria-busy])")
	mentions(t, b.Text("dialog"), "by its trace id", "bot=polo verdict=no")
	b.Press(kb.Escape)
	b.Click(`.facts a[href^="/trace/"]`)
	mentions(t, b.Text(".facts"), "matched")
	b.Click(`.facts a[href^="/thread/"]`)
	equal(t, b.Text("h1"), "Release checklist")

	// Every dashboard draws, and a gap does not look like zero.
	for path := range strings.FieldsSeq(b.Eval(`[...document.querySelectorAll("#menu a")].map(a => a.pathname).join(" ")`)) {
		b.Click(`#menu a[href^="` + path + `"]`)
		equal(t, b.Text(".problem"), "")
	}
	b.Open(s.origin + "/d/gates?since=2026-06-04T15:00Z&until=2026-06-04T15:30Z")
	mentions(t, b.Text(".legend"), "not collected")
	mentions(t, b.Text(".card.bars"), "Not collected.")

	// A drag zooms, and the range follows to the next page.
	b.Open(s.origin + "/?since=2026-06-04T00:00Z&until=2026-06-04T16:00Z")
	b.Drag(".u-over", 0.53, 0.78)
	b.Click(`#menu a[href^="/d/spend"]`)
	mentions(t, b.Eval("decodeURIComponent(location.search)"), "since=2026-06-04T08:", "until=2026-06-04T12:")

	// A query becomes a panel.
	b.Open(s.origin + "/sql")
	b.Fill("textarea", "SELECT sum(number) FROM numbers(100000000000000)")
	b.Click("#run")
	b.Fill("textarea", "SELECT bot, count() AS refusals FROM gate_verdicts WHERE verdict = 'no' AND ts BETWEEN '2026-06-04 14:04:50' AND '2026-06-04 14:05:00' GROUP BY bot")
	b.Press(kb.Escape)
	b.Await("#run + :disabled")
	equal(t, b.Text("[role=status]"), "Cancelled.")
	b.Fill("[name=draw]", "bars")
	b.Click("#save")
	b.Await("dialog")
	b.Press("refusals\tWho is refused\tmine" + kb.Enter)
	b.Await(".panels")
	equal(t, b.Text("#menu [aria-current], .card h2, div.bars span"), "mine\nWho is refused\npolo\n1")
	equal(t, u.lines(0, "bot", "query", "refusals"), "polo")

	// Text stays text.
	const markup = `<img src=x onerror="console.error('ran')">`
	h := sample.New(2)
	h.After(time.Hour).Thread("t").Chat(markup, "quokka "+markup).Named("r").Signal("failed", "t1", "error", markup)
	u.load(h)
	for _, path := range []string{"/search?q=quokka", "/rally/r", "/thread/t"} {
		b.Open(s.origin + path)
		mentions(t, b.Text("main"), markup)
		equal(t, b.Eval(`document.querySelectorAll("main img").length`), "0")
	}
}
