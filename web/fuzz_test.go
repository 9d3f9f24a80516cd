package web

import (
	"errors"
	"testing"
)

func FuzzPlace(f *testing.F) {
	f.Add("Syntax error: failed at position 9", "SELECT 'é😀', FROM")
	f.Add("Unknown expression identifier `x`", "SELECT x")
	f.Fuzz(func(t *testing.T, message, statement string) {
		if err := place(errors.New(message), statement); err.Error() != message {
			t.Errorf("got %v", err)
		}
	})
}
