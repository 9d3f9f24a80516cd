package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"rallylog/internal/endpoint"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

// certify writes cert.pem and key.pem, and returns a client that trusts only them.
func (u *user) certify() *http.Client {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	storetest.Must(u.t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	public, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	storetest.Must(u.t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	storetest.Must(u.t, err)
	certificate, roots := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: public}), x509.NewCertPool()
	u.write("cert.pem", string(certificate))
	u.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	roots.AppendCertsFromPEM(certificate)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
}

func everywhere(address string) string { return strings.Replace(address, "127.0.0.1", "0.0.0.0", 1) }

func TestAnOpenAddressNeedsTLSOrAProxy(t *testing.T) {
	p := newPusher(t)
	_, said := p.run(1, "serve", "--listen", ":0")
	mentions(t, said, "unencrypted", "tls_cert", "tls_proxy = true")
	for text, want := range map[string]string{
		"listen = '[::]:0'\n[push]\nlisten = '127.0.0.1:0'":                       "unencrypted",
		"tls_proxy = true\nlisten = '127.0.0.1:0'\n[push]\nlisten = '0.0.0.0:0'":  "[push]: 0.0.0.0:0 is open",
		"listen = '127.0.0.1:0'\n[push]\ntls_cert = 'cert.pem'":                   "set both",
		"listen = '127.0.0.1:0'\n[push]\ntls_cert = 'no.pem'\ntls_key = 'no.pem'": "no such file",
	} {
		p.write("rallylog.toml", text)
		_, said := p.run(1, "run")
		mentions(t, said, want)
	}
	for _, stated := range []string{"tls_proxy = true", ""} {
		p.write("rallylog.toml", fmt.Sprintf("listen = %q\n%s\n[push]\nlisten = %q\n%[2]s", everywhere(p.listen), stated, everywhere(p.push)))
		r := p.startRun()
		p.send()
		r.stop()
		p.env = append(p.env, endpoint.ProxyVariable+"=true")
	}
}

func TestBothListenersServeTLS(t *testing.T) {
	p := newPusher(t)
	p.env = append(p.env, tokenVariable+"="+testkit.PushToken)
	const files = "tls_cert = 'cert.pem'\ntls_key = 'key.pem'"
	p.write("rallylog.toml", fmt.Sprintf("listen = %q\n%s\n[push]\nlisten = %q\n%[2]s", everywhere(p.listen), files, everywhere(p.push)))
	client := p.certify()
	p.startRun()
	post := func(address, path, body string) string {
		request, _ := http.NewRequest(http.MethodPost, "https://"+address+path, strings.NewReader(body))
		request.Header = http.Header{"Authorization": {"Bearer " + testkit.PushToken}, "Origin": {"https://" + address}}
		response, err := client.Do(request)
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		return response.Status
	}
	both := func() string {
		return post(p.listen, "/api/sql", `{"sql": "SELECT 1"}`) + ", " + post(p.push, "/ingest", testkit.FlyRecord("hello", time.Now()))
	}
	p.await("200 OK, 200 OK", both)
	if status := testkit.Push(p.push, []byte("[]")); status == http.StatusOK {
		t.Error("plain HTTP was served")
	}
	p.write("key.pem", "half written")
	equal(t, both(), "200 OK, 200 OK")
	client = p.certify()
	equal(t, both(), "200 OK, 200 OK")
	out, _ := p.run(0, "connect")
	mentions(t, out, "https://"+p.listen+"/?token=")
	p.run(0, "doctor")
}
