package config

import (
	"net/url"
	"slices"
	"strings"
)

const streamsURL = "DURABLE_STREAMS_URL"

// The variables that hold secrets. Where there are several, the first that is set counts.
var (
	streamsSecret = []string{"DURABLE_STREAMS_SECRET"}
	arbeToken     = []string{"ARBE_TOKEN"}
	databaseURL   = []string{"DATABASE_URL", "SUPABASE_DB_URL"}
	posthogKey    = []string{"POSTHOG_PERSONAL_API_KEY", "POSTHOG_CLI_API_KEY", "POSTHOG_CLI_TOKEN"}
	pushToken     = []string{"RALLYLOG_PUSH_TOKEN"}
	// These are read by pgx, wrangler and fly themselves.
	databasePassword  = []string{"PGPASSWORD"}
	cloudflareSecrets = []string{"CLOUDFLARE_API_TOKEN", "CLOUDFLARE_API_KEY"}
	flySecrets        = []string{"FLY_API_TOKEN", "FLY_ACCESS_TOKEN"}

	secretNames = slices.Concat(streamsSecret, arbeToken, databaseURL, posthogKey, pushToken, databasePassword, cloudflareSecrets, flySecrets)
)

// environment is a list of NAME=value.
type environment []string

// first trims the value, since a secret that came from a file often ends in a newline.
func (e environment) first(names ...string) string {
	for _, name := range names {
		for _, variable := range slices.Backward(e) {
			if value, ok := strings.CutPrefix(variable, name+"="); ok && strings.TrimSpace(value) != "" {
				return strings.TrimSpace(value)
			}
		}
	}
	return ""
}

// keeping returns the environment for a program that needs only the given secrets.
func (e environment) keeping(needed []string) []string {
	return slices.DeleteFunc(slices.Clone(e), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(name, "RALLYLOG_") || slices.Contains(secretNames, name) && !slices.Contains(needed, name)
	})
}

// secrets returns every secret value, and the password inside a connection string.
func (e environment) secrets() (values []string) {
	for _, name := range secretNames {
		value := e.first(name)
		if value == "" {
			continue
		}
		values = append(values, value)
		if u, err := url.Parse(value); err == nil {
			if password, ok := u.User.Password(); ok {
				values = append(values, password)
			}
		}
	}
	return values
}
