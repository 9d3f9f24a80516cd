package main

import "github.com/spf13/cobra"

func (a *app) operationCommands() []*cobra.Command { return nil }
