// Package config reads rallylog.toml, and builds the collectors that it names.
package config

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"rallylog/ingest/conductor"
	"rallylog/ingest/follow"
	"rallylog/ingest/postgres"
	"rallylog/ingest/posthog"
	"rallylog/ingest/push"
	"rallylog/ingest/streams"
	"rallylog/ingest/tether"
	"rallylog/ingest/wrangler"
	"rallylog/internal/endpoint"
	"rallylog/internal/tomlfile"
	"rallylog/normalize"
)

const (
	// FileName is the configuration's usual name.
	FileName = "rallylog.toml"
	// DefaultListen keeps the endpoints on this machine.
	DefaultListen = "127.0.0.1:8686"
)

// Template is the commented configuration that init writes. It turns on no source.
//
//go:embed rallylog.toml
var Template string

// Config is the whole file. A source is on if its section is present. It holds no secrets.
type Config struct {
	// Listen is the address of the web app, /metrics, /healthz and /readyz.
	Listen string `toml:"listen"`
	endpoint.TLS
	// PublicURL is the web app's address behind a proxy.
	PublicURL string `toml:"public_url"`
	// NativePort and HTTPPort, if set, lead to the embedded ClickHouse while the web app is up.
	NativePort uint16 `toml:"clickhouse_native_port"`
	HTTPPort   uint16 `toml:"clickhouse_http_port"`

	Streams   *streams.Config   `toml:"streams"`
	Wrangler  []wrangler.Config `toml:"wrangler"`
	Conductor *conductor.Config `toml:"conductor"`
	Postgres  *postgres.Config  `toml:"postgres"`
	PostHog   *posthog.Config   `toml:"posthog"`
	Push      *push.Config      `toml:"push"`
	Files     []follow.Config   `toml:"files"`
	Tether    *tether.Config    `toml:"tether"`

	Masking normalize.Masking `toml:"masking"`
	// Mapping is compiled, and never nil.
	Mapping *normalize.Mapping `toml:"mapping"`
}

// Default returns the configuration of an empty file.
func Default() *Config { return &Config{Listen: DefaultListen, Mapping: normalize.DefaultMapping()} }

// Load reads and checks a file, and puts its masking in force for the process.
// If there is none, the error matches fs.ErrNotExist.
func Load(path string) (*Config, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; write one with `rallylog init`", err)
	} else if err != nil {
		return nil, err
	}
	c := Default()
	if err := tomlfile.Decode(path, text, c); errors.Is(err, tomlfile.ErrUnknownKey) {
		return nil, fmt.Errorf("%w; docs/configuration.md lists the keys, and the environment variables for secrets", err)
	} else if err != nil {
		return nil, err
	}
	if err := c.validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	for _, section := range c.Files {
		anchor(section.Paths, folder)
	}
	if c.Tether != nil {
		anchor(c.Tether.Paths, folder)
	}
	anchorFiles(folder, &c.Cert, &c.Key)
	if c.Push != nil {
		anchorFiles(folder, &c.Push.Cert, &c.Push.Key)
	}
	return c, nil
}

func anchorFiles(folder string, paths ...*string) {
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(folder, *path)
		}
	}
}

// anchor makes relative globs start at folder.
func anchor(globs []string, folder string) {
	for i, glob := range globs {
		if !filepath.IsAbs(glob) {
			globs[i] = filepath.Join(globEscaper.Replace(folder), glob)
		}
	}
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

func (c *Config) validate() error {
	var problems []error
	check := func(place string, errs ...error) {
		for _, err := range errs {
			if err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", place, err))
			}
		}
	}
	check("listen", checkAddress(c.Listen))
	check("public_url", checkURL("it", c.PublicURL))
	check("[masking]", c.Masking.Enforce())
	check("[mapping]", c.Mapping.Compile())
	if s := c.Streams; s != nil {
		check("[streams]", s.Validate(), checkURL("url", s.URL), checkURL("arbe_url", s.ArbeURL))
	}
	for i, section := range c.Wrangler {
		check(fmt.Sprintf("[[wrangler]] number %d", i+1), section.Validate())
	}
	named := map[string]bool{}
	for _, tail := range wrangler.New(c.Wrangler) {
		if named[tail.Name()] {
			check("[[wrangler]]", fmt.Errorf("%s is named twice", tail.Name()))
		}
		named[tail.Name()] = true
	}
	if c.PostHog != nil {
		check("[posthog]", c.PostHog.Validate(), checkURL("url", c.PostHog.URL))
	}
	if c.Push != nil && c.Push.Listen != "" {
		check("[push] listen", checkAddress(c.Push.Listen))
	}
	for i, section := range c.Files {
		check(fmt.Sprintf("[[files]] number %d", i+1), section.Validate())
	}
	if c.Tether != nil {
		check("[tether]", c.Tether.Validate())
	}
	return errors.Join(problems...)
}

func checkAddress(address string) error {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return fmt.Errorf("%q is not a host and port, such as %q", address, DefaultListen)
	}
	return nil
}

// checkURL passes an unset address, and refuses the parts that could carry a secret.
func checkURL(name, address string) error {
	u, err := url.Parse(address)
	switch {
	case address == "":
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return fmt.Errorf("%s must begin with https:// or http://, and a host", name)
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return fmt.Errorf("%s must have no user, password or query: secrets have environment variables of their own", name)
	}
	return nil
}
