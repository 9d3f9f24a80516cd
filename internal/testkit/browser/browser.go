// Package browser drives headless Chromium through the web app.
package browser

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"rallylog/internal/testkit"
)

// stepTimeout is generous, so that a busy machine fails no test.
const stepTimeout = time.Minute

// Browser ends its test on any error, and fails it on any error in the console.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// Start opens an empty page.
func Start(t testing.TB) *Browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Program(t, "chromium")), chromedp.WindowSize(1360, 900),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(stepTimeout))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stop := chromedp.NewContext(allocator)
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == "error" || message.Type == chromedp.ConsoleException {
				t.Errorf("the console says: %s (%s)", message.Text, message.URL)
			}
		}
	})
	t.Cleanup(func() {
		stop()
		stopAllocator()
		listening.Wait()
	})
	return &Browser{t, ctx}
}

func run[T any](b *Browser, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatalf("%s: %v", what, err)
	}
	return result
}

// Eval returns the value of a JavaScript expression, as text.
func (b *Browser) Eval(expression string) string {
	b.t.Helper()
	return run(b, expression, chromedp.Evaluate[string]("String("+expression+")"))
}

// Text returns the text of every element that matches, a line each.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	return b.Eval(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent).join("\n")`, selector))
}

// Await waits until an element matches, and the page has loaded all that it shows.
func (b *Browser) Await(selector string) {
	b.t.Helper()
	run(b, "wait for "+selector, chromedp.Poll[bool](fmt.Sprintf(`Boolean(document.querySelector("main[aria-busy=false]") && document.querySelector(%q))`, selector),
		chromedp.WithPollingInterval(10*time.Millisecond), chromedp.WithPollingTimeout(stepTimeout)))
}

// Open returns once the page has loaded all that it shows.
func (b *Browser) Open(address string) {
	b.t.Helper()
	run(b, "open "+address, chromedp.Navigate(address))
	b.Await("h1")
}

// Click uses the mouse on the first element that matches.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	run(b, "click "+selector, chromedp.Click(chromedp.CSS(selector)))
	b.Await("h1")
}

// Fill replaces what a field holds, and leaves the focus there.
func (b *Browser) Fill(selector, text string) {
	b.t.Helper()
	b.Eval(fmt.Sprintf(`(e => { e.value = %q; e.focus(); e.dispatchEvent(new Event("change")); })(document.querySelector(%q))`, text, selector))
}

// Press sends keys to whatever has the focus.
func (b *Browser) Press(keys string) {
	b.t.Helper()
	run(b, "press keys", chromedp.KeyEvent(keys))
}

// Drag goes across the first element that matches, between two fractions of its width.
func (b *Browser) Drag(selector string, from, to float64) {
	b.t.Helper()
	box := run(b, "find "+selector, chromedp.Dimensions(chromedp.CSS(selector)))
	left, y, width := box.Content[0], box.Content[1]+float64(box.Height)/2, float64(box.Width)
	run(b, "drag", chromedp.DragAndDropXY(left+from*width, y, left+to*width, y))
	b.Await("h1")
}
