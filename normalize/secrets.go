package normalize

import (
	"bytes"
	"strings"
)

// secretRule describes one kind of secret by the text that leads up to it.
type secretRule struct {
	prefix string
	// wordStart keeps "task-force" from reading as an sk- key.
	wordStart bool
	// secret locates the secret in what follows the prefix. It is nil for an
	// escape, which may hide part of another rule's prefix.
	secret func(rest []byte) (from, to int)
}

var secretRules = buildSecretRules()

func buildSecretRules() (rules []secretRule) {
	add := func(wordStart bool, secret func([]byte) (int, int), prefixes ...string) {
		for _, prefix := range prefixes {
			rules = append(rules, secretRule{prefix, wordStart, secret})
		}
	}
	add(true, token(16, isKeyByte), "sk-", "xai-", "glpat-")
	add(true, token(10, isKeyByte), "xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-")
	add(true, token(16, isKeyByte), "github_pat_", "sb_secret_", "sk_live_", "sk_test_", "rk_live_", "whsec_")
	add(true, token(16, isAlnum), "phx_", "phs_", "ghp_", "gho_", "ghr_", "ghs_", "ghu_", "gsk_", "sbp_", "npm_", "dtn_")
	add(true, token(16, isTokenByte), "fm2_", "fm1a_", "fm1r_", "fo1_")
	add(true, token(8, isHex), "arbe_")
	add(true, credential, "Bearer ", "bearer ", "BEARER ", "Basic ", "FlyV1 ")
	add(true, token(30, isKeyByte), "AIza")
	add(true, awsKeyID, "AKIA", "ASIA")
	add(true, jwt, "eyJ")
	add(false, urlPassword, "://")
	add(false, nil, `\/`)
	add(true, credential, "Bearer%20", `Bearer","`, `Bearer", "`)
	add(false, passwordParameter, "password=", "PASSWORD=")
	add(false, nil, `\u002`, `\u003`, `\u004`, `\u005`, `\u006`, `\u007`)
	return rules
}

func isKeyByte(c byte) bool   { return isWord(c) || c == '-' }
func isTokenByte(c byte) bool { return isWord(c) || strings.IndexByte("-.~+/=%", c) >= 0 }

// endsValue is true of the bytes that end a word of free text, or a JSON string.
func endsValue(c byte) bool { return c <= ' ' || c == '"' }

func token(shortest int, class func(byte) bool) func([]byte) (int, int) {
	return func(rest []byte) (int, int) {
		if n := runOf(rest, class); n >= shortest {
			return 0, n
		}
		return 0, 0
	}
}

// credential tells the token after a scheme from prose such as "bearer tokens".
func credential(rest []byte) (from, to int) {
	if hasPrefix(rest, "FlyV1 ") {
		return 0, 0
	}
	word := bytes.TrimRight(rest[:runOf(rest, isTokenByte)], ".")
	if len(word) < 6 {
		return 0, 0
	}
	prose := runOf(word[1:], func(c byte) bool { return isLower(c) || c == '-' }) == len(word)-1
	if prose && len(word) < 20 || string(word) == "REDACTED" {
		return 0, 0
	}
	return 0, len(word)
}

func awsKeyID(rest []byte) (from, to int) {
	if runOf(rest, isAlnum) == 16 && runOf(rest, func(c byte) bool { return isUpper(c) || isDigit(c) }) == 16 {
		return 0, 16
	}
	return 0, 0
}

func jwt(rest []byte) (from, to int) {
	const longestHeader = 2048
	header := runOf(rest[:min(len(rest), longestHeader)], isKeyByte)
	if header < 8 || !hasPrefix(rest[header:], ".") {
		return 0, 0
	}
	whole := bytes.TrimRight(rest[:runOf(rest, func(c byte) bool { return isKeyByte(c) || c == '.' })], ".")
	if len(whole) < header+3 || bytes.Count(whole, []byte(".")) < 2 && !hasPrefix(whole[header:], ".ey") {
		return 0, 0
	}
	return 0, len(whole)
}

// urlPassword allows for passwords that hold an unescaped @ or /.
func urlPassword(rest []byte) (from, to int) {
	rest = rest[:min(len(rest), 1024)]
	rest = rest[:runOf(rest, func(c byte) bool { return !endsValue(c) })]
	colon := bytes.IndexAny(rest, ":/?#[")
	if colon < 0 || rest[colon] != ':' {
		return 0, 0
	}
	from = colon + 1
	at := bytes.IndexByte(rest[from:], '@')
	port := runOf(rest[from:], isDigit)
	if at < 0 || port > 0 && strings.IndexByte("/?#,", rest[from+port]) >= 0 {
		return 0, 0
	}
	at += from
	host := runOf(rest[at:], func(c byte) bool { return c != '?' && c != ',' })
	return from, at + bytes.LastIndexByte(rest[at:at+host], '@')
}

func passwordParameter(rest []byte) (from, to int) {
	if hasPrefix(rest, "'") {
		return 1, 1 + runOf(rest[1:], func(c byte) bool { return c >= ' ' && c != '"' && c != '\'' })
	}
	return 0, runOf(rest, func(c byte) bool { return !endsValue(c) && c != '&' && c != '\'' })
}
