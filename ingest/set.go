package ingest

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"rallylog/normalize"
)

const (
	// checkTimeout bounds each collector's Check.
	checkTimeout = 45 * time.Second
	// minSecret is the length below which hiding a value would only garble messages.
	minSecret = 4
)

// Set is the configured collectors, with what they share.
type Set struct {
	Collectors []Collector
	// Mapping is compiled. Nil means the defaults.
	Mapping *normalize.Mapping
	// Secrets are hidden wherever an error would show them.
	Secrets []string
}

// Verdict is the result of one collector's Check. Err is nil if it passed, and holds no secret.
type Verdict struct {
	Name string
	Err  error
}

// Check tries every source once, all at the same time.
func (s Set) Check(ctx context.Context) []Verdict {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	verdicts := make([]Verdict, len(s.Collectors))
	var checks sync.WaitGroup
	for i, c := range s.Collectors {
		checks.Go(func() {
			verdicts[i].Name = c.Name()
			if err := Guard(func() error { return c.Check(ctx) }); err != nil {
				verdicts[i].Err = errors.New(s.mask(err.Error()))
			}
		})
	}
	checks.Wait()
	return verdicts
}

func (s Set) mask(text string) string {
	for _, secret := range s.Secrets {
		if len(secret) >= minSecret {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return string(normalize.Mask([]byte(strings.ToValidUTF8(text, "?"))))
}
