package config

import (
	"testing"

	"rallylog/normalize"
)

func FuzzLoad(f *testing.F) {
	f.Add(uncommented)
	f.Add("[[files]]\npaths = ['a*']\ntz = 'UTC+05:30'\n[mapping]\ngate_pattern = '(?P<bot>.)'\n[masking]\npatterns = ['x_(?P<secret>.)']")
	f.Cleanup(func() { _ = normalize.Masking{}.Enforce() })
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := load(t, text); err == nil && (c.Mapping == nil || checkAddress(c.Listen) != nil) {
			t.Errorf("got %+v", c)
		}
	})
}
