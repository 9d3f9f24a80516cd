// Package endpoint opens the addresses that users configure, and never in the
// clear to other machines unless they say that a proxy encrypts for them.
package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strconv"
	"sync/atomic"
)

// ProxyVariable states tls_proxy for every listener, if it is true.
const ProxyVariable = "RALLYLOG_TLS_PROXY"

// Silent is the servers' ErrorLog. The usual one would name the caller of each failed handshake.
var Silent = log.New(io.Discard, "", 0)

// TLS is the keys that stand beside each `listen`.
type TLS struct {
	// Cert and Key are PEM files.
	Cert string `toml:"tls_cert"`
	Key  string `toml:"tls_key"`
	// Proxy states that others reach the address only through a proxy with TLS.
	Proxy bool `toml:"tls_proxy"`
}

// Scheme is how a URL of the listener itself begins.
func (t TLS) Scheme() string {
	if t.Cert != "" {
		return "https://"
	}
	return "http://"
}

// Check returns the reason, if any, for which Listen would refuse the address.
func (t TLS) Check(address string) error {
	if t.Cert != "" || t.Key != "" {
		_, err := t.certificate()
		return err
	}
	if stated, _ := strconv.ParseBool(os.Getenv(ProxyVariable)); stated || t.Proxy {
		return nil
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err == nil && !resolved.IP.IsLoopback() {
		err = fmt.Errorf("%s is open to other machines, and tokens and records would cross the network unencrypted: "+
			"beside that `listen`, set tls_cert and tls_key or, if a proxy in front provides TLS, tls_proxy = true (or %s=true)", address, ProxyVariable)
	}
	return err
}

func (t TLS) certificate() (*tls.Certificate, error) {
	if t.Cert == "" || t.Key == "" {
		return nil, errors.New("tls_cert and tls_key go together: set both")
	}
	pair, err := tls.LoadX509KeyPair(t.Cert, t.Key)
	if err != nil {
		return nil, fmt.Errorf("tls_cert and tls_key must name a PEM certificate and its private key: %w", err)
	}
	return &pair, nil
}

// Listen opens the address. Place says where the user can change it.
func (t TLS) Listen(ctx context.Context, address, place string) (net.Listener, error) {
	if err := t.Check(address); err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; set `listen` %s to a free address", err, place)
	}
	if t.Cert == "" {
		return listener, nil
	}
	// The files are read for each connection, so a renewal needs no restart. While one is half written, the last pair serves.
	var last atomic.Pointer[tls.Certificate]
	current := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		if pair, err := t.certificate(); err == nil {
			last.Store(pair)
		}
		return last.Load(), nil
	}
	_, _ = current(nil)
	return tls.NewListener(listener, &tls.Config{GetCertificate: current, MinVersion: tls.VersionTLS12}), nil
}
