package normalize

import (
	"strings"
	"testing"
)

func TestMoney(t *testing.T) {
	largest := strings.Repeat("9", 26)
	for text, want := range map[string]string{
		"0": "0", "0.000": "0", "100": "100", "100.": "100", "1.50": "1.5", "007": "7", ".5": "0.5", "-0.25": "-0.25",
		"1.23e-06": "0.00000123", "1.234567E+06": "1234567", "0.30000000000000004": "0.3", "0.0000000000005": "0.000000000001",
		"1e-300": "0", "123456789012345678.123456789012": "123456789012345678.123456789012", largest: largest,
		"0,123": "0.123", "1,5": "1.5", "1,23E-06": "0.00000123", "$1,234.50": "1234.5", "1.234,50 USD": "1234.5", "1 234,5": "1234.5",
		"": "",
	} {
		got, problem := new(reader).money([]byte(text))
		equal(t, text, []string{string(got), problem}, []string{want, ""})
	}
	for _, text := range []string{"1,234", "NaN", "Infinity", "1e26", largest + ".9999999999999", "1e999999999", "1.2.3", "€1", "1e", "--1", ".-1", "true"} {
		if got, problem := new(reader).money([]byte(text)); problem == "" {
			t.Errorf("%q was read as %s", text, got)
		}
	}
}

func TestWholeNumber(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0", "12": "12", "12.0": "12", "1,234": "1234", "1.234": "1234", "1.234567e+06": "1234567", "1.5": "", "-1": "", "many": "", "1e19": "",
	} {
		equal(t, text, string(new(reader).wholeNumber([]byte(text))), want)
	}
}
