package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"rallylog/internal/pipeline"
	"rallylog/upkeep"
)

// withStore opens the store for as long as work takes.
func (a *app) withStore(work func(*pipeline.Store) error) error {
	store, err := a.openStore()
	if err != nil {
		return err
	}
	defer store.Close()
	return work(store)
}

// tend has work see all that was queued, and returns once the views show what work did.
func tend(ctx context.Context, store *pipeline.Store, work func(*upkeep.Keeper, *pipeline.Intake) error) error {
	if err := store.Settle(ctx); err != nil {
		return err
	}
	if err := store.Tend(ctx, work); err != nil {
		return err
	}
	return store.Settle(ctx)
}

// confirm returns an error unless a person at a terminal agrees.
func (a *app) confirm(ctx context.Context, question string) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.New("nothing was changed: with no terminal to ask on, pass --yes")
	}
	fmt.Fprintf(a.stderr, "%s This cannot be undone. [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("nothing was changed")
		}
		return nil
	}
}
