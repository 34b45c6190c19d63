package config

import "testing"

func TestSizes(t *testing.T) {
	const refused = 0
	for text, want := range map[string]int64{
		"1": 1, "64MB": 64 << 20, "64mb": 64 << 20, "64 MiB": 64 << 20, "64M": 64 << 20, "1.5GB": 3 << 29, "1TB": 1 << 40,
		"5I": refused, "0": refused, "-1": refused, "": refused, "MB": refused, "1,5GB": refused, "9999999PB": refused, "NaN": refused,
	} {
		var got int64
		if err := size(&got)(text); (err != nil) != (want == refused) || err == nil && got != want {
			t.Errorf("%q gives %d and %v, want %d", text, got, err, want)
		}
	}
}
