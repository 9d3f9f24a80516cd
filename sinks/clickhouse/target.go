package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	chgo "github.com/ClickHouse/clickhouse-go/v2"
)

// Config says how to reach ClickHouse.
type Config struct {
	// URL is clickhouse://, http:// or https://, with the options of clickhouse-go, and cluster.
	URL string
	// Dial is set for the embedded engine, and replaces the address in URL.
	Dial func(context.Context) (net.Conn, error)
}

// target is a Config, parsed. Its methods return changed copies.
type target struct {
	chgo.Options
	cluster  string
	embedded bool
}

const (
	defaultDialTimeout = 30 * time.Second
	// A working server reports progress several times a second, but over HTTP it says nothing until the first row.
	nativeSilence = time.Minute
	httpSilence   = 5 * time.Minute
)

var (
	clusterName = regexp.MustCompile(`^[\w.-]+$`)
	// laterHosts are taken out before parsing, since net/url refuses them in an http URL.
	laterHosts = regexp.MustCompile(`^([^/]*//(?:[^/?#]*@)?[^/?#,@]*),([^/?#@]*)([/?#].*)?$`)
)

func (c Config) target() (target, error) {
	var moreHosts []string
	if parts := laterHosts.FindStringSubmatch(c.URL); parts != nil {
		c.URL, moreHosts = parts[1]+parts[3], strings.Split(parts[2], ",")
	}
	address, err := url.Parse(c.URL)
	if err != nil || address.Host == "" {
		// The parser's own error would repeat the password.
		return target{}, errors.New("the ClickHouse URL should look like clickhouse://user:password@host:9000/database, with special characters percent-encoded")
	}
	query := address.Query()
	t := target{cluster: query.Get("cluster"), embedded: c.Dial != nil}
	if query.Has("cluster") && !clusterName.MatchString(t.cluster) {
		return t, fmt.Errorf("the ClickHouse URL: cluster=%q should be a name from system.clusters", t.cluster)
	}
	if query.Del("cluster"); address.Scheme == "https" {
		query.Set("secure", "true")
	}
	address.RawQuery = query.Encode()
	options, err := chgo.ParseDSN(address.String())
	if err != nil {
		return t, fmt.Errorf("the ClickHouse URL: %w", err)
	}
	t.Options = *options
	t.Addr = append(t.Addr, moreHosts...)
	for i, host := range t.Addr {
		if _, _, err := net.SplitHostPort(host); err != nil && t.Protocol == chgo.Native {
			t.Addr[i] = host + map[bool]string{false: ":9000", true: ":9440"}[t.TLS != nil]
		}
	}
	t.Auth.Database = cmp.Or(t.Auth.Database, DefaultDatabase)
	t.DialTimeout = cmp.Or(t.DialTimeout, defaultDialTimeout)
	t.ReadTimeout = cmp.Or(t.ReadTimeout, map[chgo.Protocol]time.Duration{chgo.Native: nativeSilence, chgo.HTTP: httpSilence}[t.Protocol])
	if t.embedded {
		t.DialTimeout = longestStatement // The engine may have to be fetched and started first.
		t.DialContext = func(ctx context.Context, _ string) (net.Conn, error) { return c.Dial(ctx) }
	}
	return t, nil
}

// with adds the settings that t lacks, so those of the URL have the last word.
func (t target) with(settings ...chgo.Settings) target {
	merged := chgo.Settings{}
	for _, some := range append(settings, t.Settings) {
		maps.Copy(merged, some)
	}
	t.Settings = merged
	return t
}

func (t target) withoutDatabase() target {
	t.Auth.Database = ""
	return t
}

func identifier(name string) string { return quoted("`", name) }
func literal(text string) string    { return quoted("'", text) }

func quoted(quote, text string) string {
	return quote + strings.NewReplacer(`\`, `\\`, quote, `\`+quote).Replace(text) + quote
}

// Login is how another tool reaches a server.
type Login struct {
	// Protocol is native or http.
	Protocol, Host           string
	Port                     int
	Secure                   bool
	Database, User, Password string
}

// Login returns what the URL says.
func (c Config) Login() (Login, error) {
	to, err := c.target()
	if err != nil {
		return Login{}, err
	}
	return to.login(), nil
}

// Login returns how the client connected.
func (c *Client) Login() Login { return c.options.login() }

func (t target) login() Login {
	address := url.URL{Host: t.Addr[0]}
	login := Login{Protocol: t.Protocol.String(), Host: address.Hostname(), Secure: t.TLS != nil,
		Database: t.Auth.Database, User: cmp.Or(t.Auth.Username, "default"), Password: t.Auth.Password}
	if login.Port, _ = strconv.Atoi(address.Port()); login.Port == 0 {
		login.Port = map[bool]int{false: 80, true: 443}[login.Secure]
	}
	return login
}

// Address is the host and port.
func (l Login) Address() string { return net.JoinHostPort(l.Host, strconv.Itoa(l.Port)) }
