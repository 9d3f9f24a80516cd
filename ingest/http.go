package ingest

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// maxRetryAfter keeps a mistaken header from parking a collector for days.
	maxRetryAfter = time.Hour
	// maxExcerpt is how much of a refusal's body is quoted.
	maxExcerpt = 300
)

// Refusal is an HTTP answer that is not a success.
type Refusal struct {
	Status int
	// RetryAfter is the wait that the server asked for, or zero.
	RetryAfter time.Duration
	excerpt    string
}

func (r *Refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", r.Status, r.excerpt), ": ")
}

// Refused returns the Refusal in err, or a zero one.
func Refused(err error) Refusal {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return *refusal
	}
	return Refusal{}
}

// Send makes a request, with a bearer token unless that is empty. Any answer
// but a 2xx is returned as a *Refusal.
func Send(client *http.Client, req *http.Request, token string) (*http.Response, error) {
	req.Header.Set("User-Agent", "rallylog")
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := client.Do(req)
	if err != nil || resp.StatusCode < http.StatusMultipleChoices {
		return resp, err
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxExcerpt+int64(len(token))))
	excerpt := string(body)
	if token != "" {
		// Before the cut, which could leave half a token that nothing would recognise.
		excerpt = strings.ReplaceAll(excerpt, token, strings.Repeat("*", len(token)))
	}
	return nil, &Refusal{
		Status:     resp.StatusCode,
		RetryAfter: retryAfter(resp.Header.Get("Retry-After")),
		excerpt:    strings.Join(strings.Fields(excerpt[:min(len(excerpt), maxExcerpt)]), " "),
	}
}

func retryAfter(header string) time.Duration {
	var wait time.Duration
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(header); err == nil {
		wait = time.Until(at)
	}
	return min(max(wait, 0), maxRetryAfter)
}
