package alerts

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"rallylog/internal/output"
	"rallylog/normalize"
)

// The environment variables of the webhook, whose address is a secret.
const (
	WebhookVariable      = "RALLYLOG_WEBHOOK_URL"
	SlackWebhookVariable = "RALLYLOG_SLACK_WEBHOOK_URL"
)

// Webhook is where alerts go.
type Webhook struct {
	address string
	slack   bool
}

// FindWebhook reports whether the environment names one.
func FindWebhook(getenv func(string) string) (hook Webhook, found bool, err error) {
	plain, slack := getenv(WebhookVariable), getenv(SlackWebhookVariable)
	if plain != "" && slack != "" {
		return hook, false, fmt.Errorf("set only one of %s and %s", WebhookVariable, SlackWebhookVariable)
	}
	hook = Webhook{address: plain + slack, slack: slack != ""}
	if u, err := url.Parse(hook.address); hook.address != "" && (err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http") {
		return hook, false, errors.New("the webhook's address must begin with https:// or http://, and a host")
	}
	return hook, hook.address != "", nil
}

var (
	// A redirect would turn the post into a GET, which would seem to succeed.
	client       = &http.Client{Timeout: 10 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

func (h Webhook) post(ctx context.Context, rule Rule, key, detail string, fires bool) error {
	status, headline := "recovered", "Recovered: "
	if fires {
		status, headline = "firing", "Firing: "
	}
	detail = string(normalize.Mask([]byte(detail)))
	text := strings.TrimSpace(strings.TrimSpace(headline+output.Line(rule.Title+" "+key)) + "\n" + detail)
	message := map[string]any{"rule": rule.Name, "title": rule.Title, "key": key, "status": status, "at": time.Now().UTC().Format(output.TimeLayout), "text": text}
	if h.slack {
		message = map[string]any{"text": slackEscaper.Replace(text), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false}
	}
	body, _ := json.Marshal(message)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("post to the webhook: %w", errors.Unwrap(err)) // The outer error repeats the address.
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered HTTP %d", response.StatusCode)
	}
	return nil
}
