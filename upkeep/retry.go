package upkeep

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"rallylog/normalize"
)

// Retrial says which rejects to read again, and what their text cannot.
type Retrial struct {
	// Origin, if set, must occur in a reject's origin.
	Origin string
	// Header names the columns of the rejects that are rows of a table.
	Header string
	Input  normalize.Input
}

// Retried counts the rejects that were tried, and has for each that still does not read its origin and why.
type Retried struct {
	Tried  int
	Failed []string
}

var lineNumber = regexp.MustCompile(`:\d+$`)

// Retry gives out the events of the rejects that now read, and removes those once flush has made the events safe.
func (k *Keeper) Retry(ctx context.Context, retrial Retrial, out normalize.Sink, flush func(context.Context) error) (retried Retried, err error) {
	j := k.newJob(ctx)
	r := rereader{mapping: retrial.Input.Mapping, alike: map[normalize.ID]int{}}
	err = k.readRejects(ctx, func(reject *normalize.Reject) error {
		if !strings.Contains(reject.Origin, retrial.Origin) {
			return nil
		}
		retried.Tried++
		in := retrial.Input
		in.Name, in.Modified = lineNumber.ReplaceAllString(reject.Origin, ""), time.UnixMilli(reject.Time)
		in.Source = cmp.Or(in.Source, reject.Source)
		text := slices.Concat(reject.Raw, []byte("\n"))
		if retrial.Header != "" && text[0] != '{' {
			text = slices.Concat([]byte(retrial.Header+"\n"), text)
		}
		events := r.read(text, in)
		if len(events) == 0 || r.rejected != "" {
			retried.Failed = append(retried.Failed, reject.Origin+": "+cmp.Or(r.rejected, reject.Reason))
			return nil
		}
		for i := range events {
			r.apart(&events[i], in)
			if err := out.Event(&events[i]); err != nil {
				return err
			}
		}
		return j.remove(ctx, reject.Time, reject.ID)
	})
	if err == nil {
		err = flush(ctx)
	}
	if err != nil || j.changes == 0 {
		return retried, err
	}
	return retried, j.commit(ctx, fmt.Sprintf("retry: %d rejects", j.changes))
}
