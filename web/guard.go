package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	cookieLasts = 30 * 24 * time.Hour
	// policy lets a page load and run nothing but the app's own files.
	policy = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

// guard refuses a foreign Host, which a rebound DNS name would send, and a foreign Origin.
func (a App) guard(next http.Handler) http.Handler {
	public, _ := url.Parse(a.PublicURL)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store"} {
			w.Header().Set(name, value)
		}
		name := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
		isPublic := public.Host != "" && strings.EqualFold(r.Host, public.Host)
		switch origin := r.Header.Get("Origin"); {
		case !isPublic && name != "localhost" && !net.ParseIP(name).IsLoopback():
			fail(w, http.StatusForbidden, errors.New("this name is not the app's: use a loopback address, or set public_url"))
		case origin != "" && origin != ownOrigin(r) && (public.Host == "" || origin != public.Scheme+"://"+public.Host):
			fail(w, http.StatusForbidden, errors.New("requests from another origin are refused"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func ownOrigin(r *http.Request) string {
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func (a App) accepts(token string) bool {
	return a.Token != "" && subtle.ConstantTimeCompare([]byte(token), []byte(a.Token)) == 1
}

// cookieName differs for each store, since a browser shares cookies between ports.
func (a App) cookieName() string {
	sum := sha256.Sum256([]byte(a.Token))
	return fmt.Sprintf("rallylog_%x", sum[:3])
}

// signIn moves a link's token into a cookie, and out of the address bar.
func (a App) signIn(w http.ResponseWriter, r *http.Request) (redirected bool) {
	query := r.URL.Query()
	if !a.accepts(query.Get("token")) {
		return false
	}
	http.SetCookie(w, &http.Cookie{Name: a.cookieName(), Value: url.QueryEscape(a.Token), Path: "/api/", MaxAge: int(cookieLasts.Seconds()), HttpOnly: true,
		SameSite: http.SameSiteStrictMode, Secure: r.TLS != nil || strings.HasPrefix(a.PublicURL, "https://"+r.Host)})
	query.Del("token")
	http.Redirect(w, r, (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String(), http.StatusSeeOther)
	return true
}

func (a App) needToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		// A page on another port of this machine is the same site, and would have the cookie sent.
		site := r.Header.Get("Sec-Fetch-Site")
		if cookie, err := r.Cookie(a.cookieName()); err == nil && !isBearer && site != "same-site" && site != "cross-site" {
			token, _ = url.QueryUnescape(cookie.Value)
		}
		if !a.accepts(token) {
			fail(w, http.StatusUnauthorized, errors.New("open the link that `rallylog connect` prints, or send its token as a bearer token"))
			return
		}
		next.ServeHTTP(w, r)
	})
}
