package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"rallylog/forensics"
	"rallylog/internal/desk"
	"rallylog/internal/output"
)

// diagnoseSession is `diagnose` for an id that no thread has.
func (a *app) diagnoseSession(ctx context.Context, d *desk.Desk, prefix string, flags storyFlags, atAnotherTime bool) error {
	diagnosis, err := d.DiagnoseSession(ctx, prefix)
	switch {
	case errors.Is(err, forensics.ErrUnknown):
		return fmt.Errorf("no thread that starts with %q %w, and no Tether session", prefix, forensics.ErrUnknown)
	case err != nil:
		return err
	case atAnotherTime:
		return errors.New("--at is for threads: a Tether session is judged as it was last read, with its earlier endings")
	}
	return cmp.Or(a.printSession(diagnosis, flags), outcomeCodes[diagnosis.Outcome()])
}

func (a *app) printSession(d forensics.SessionDiagnosis, flags storyFlags) error {
	if flags.format == "table" {
		_, err := fmt.Fprint(a.stdout, d.Print(flags.layout(a.stdout)))
		return err
	}
	printer, err := output.New(a.stdout, flags.format, "session_id", "session_key", "trace_id", "outcome", "result", "earlier", "findings", "summaries", "advice")
	if err != nil {
		return err
	}
	var kinds, summaries []string
	for _, finding := range d.Findings {
		kinds, summaries = append(kinds, finding.Kind), append(summaries, finding.Summary)
	}
	return cmp.Or(printer.Row(d.ID, d.Key, d.Trace, d.Outcome(), d.Result, d.Earlier, kinds, summaries, d.Advice()), printer.Close())
}
