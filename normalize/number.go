package normalize

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"
)

// Money is stored as Decimal(38, 12).
const (
	moneyPlaces      = 12
	moneyWholeDigits = 38 - moneyPlaces
)

// appendDecimal appends a number as plain decimal text, rounded to 12 places
// and with no trailing zeros. It never goes through a float.
func appendDecimal(dst, text []byte) ([]byte, bool) {
	whole := runOf(text, isDigit)
	if whole > 0 && whole <= moneyWholeDigits && (whole == 1 || text[0] != '0') {
		if whole == len(text) {
			return append(dst, text...), true
		}
		fraction := text[whole+1:]
		if text[whole] == '.' && len(fraction) <= moneyPlaces && runOf(fraction, isDigit) == len(fraction) {
			return append(dst, bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))...), true
		}
	}
	const longest, largestExponent = 400, 400
	if len(text) == 0 || len(text) > longest || !isDigit(text[len(text)-1]) || bytes.Contains(text, []byte(".-")) || bytes.Contains(text, []byte(".+")) {
		return dst, false
	}
	d, err := decimal.NewFromString(string(text))
	if err != nil || d.Exponent() > largestExponent || d.Exponent() < -2*largestExponent {
		return dst, false
	}
	plain := d.Round(moneyPlaces).String()
	if digits, _, _ := strings.Cut(strings.TrimPrefix(plain, "-"), "."); len(digits) > moneyWholeDigits {
		return dst, false
	}
	return append(dst, plain...), true
}

// decimal returns a JSON number as plain decimal text, or nil if it is not a number.
func (r *reader) decimal(text []byte) []byte {
	from := len(r.arena)
	r.arena, _ = appendDecimal(r.arena, text)
	if len(r.arena) == from {
		return nil
	}
	return since(r.arena, from)
}

var (
	decoration = strings.NewReplacer("US$", "", "$", "", "USD", "", " ", "", "\u00a0", "", "\u202f", "", "'", "", "’", "", "−", "-")

	commaGroups  = regexp.MustCompile(`^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	dotGroups    = regexp.MustCompile(`^-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`)
	decimalComma = regexp.MustCompile(`^-?\d*,\d+([eE][-+]?\d+)?$`)
)

// money reads an amount of dollars, as a database or a spreadsheet writes it.
func (r *reader) money(text []byte) (amount []byte, problem string) {
	if amount = r.decimal(text); amount != nil || len(text) == 0 {
		return amount, ""
	}
	bare := decoration.Replace(string(text))
	switch grouped, comma := commaGroups.MatchString(bare), decimalComma.MatchString(bare); {
	case grouped && comma:
		return nil, "may have a decimal comma or a thousands separator; export it with a decimal point"
	case grouped:
		bare = strings.ReplaceAll(bare, ",", "")
	case comma || dotGroups.MatchString(bare):
		bare = strings.Replace(strings.ReplaceAll(bare, ".", ""), ",", ".", 1)
	}
	if amount = r.decimal([]byte(bare)); amount == nil {
		return nil, "is not an amount of dollars with at most 26 digits before the point"
	}
	return amount, ""
}

// wholeNumber reads a count, or returns nil. A count has no fraction, so a
// separator before three digits can only mark thousands.
func (r *reader) wholeNumber(text []byte) []byte {
	const mostDigits = 18
	if n := runOf(text, isDigit); n == len(text) && n <= mostDigits && (n <= 1 || text[0] != '0') {
		return text
	}
	bare := decoration.Replace(string(text))
	switch {
	case dotGroups.MatchString(bare):
		bare = strings.Replace(strings.ReplaceAll(bare, ".", ""), ",", ".", 1)
	case commaGroups.MatchString(bare):
		bare = strings.ReplaceAll(bare, ",", "")
	default:
		bare = strings.Replace(bare, ",", ".", 1)
	}
	if plain := r.decimal([]byte(bare)); len(plain) <= mostDigits && runOf(plain, isDigit) == len(plain) {
		return plain
	}
	return nil
}
