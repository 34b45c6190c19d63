package input

import (
	"cmp"
	"reflect"
	"slices"
	"testing"
)

func TestEveryOptionThatChangesTheGridsIsInTheTable(t *testing.T) {
	samples := map[string]string{"input-format": "csv", "threshold": "9", "invert": "true", "crop": "1:3,1:3"}
	var all Options
	for _, option := range ReadingOptions() {
		var plain Options
		if err := option.Set(&plain, option.Default); err != nil || option.Get(&plain) != "" {
			t.Errorf("the default of %s gives %q, %v", option.Name, option.Get(&plain), err)
		}
		value := cmp.Or(samples[option.Name], "x")
		if err := option.Set(&all, value); err != nil || option.Get(&all) != value {
			t.Errorf("%s gives %q, %v", option.Name, option.Get(&all), err)
		}
	}
	ofThisProcess := []string{"KeepFields", "KeepGrid", "OutputDir", "KeepEmpty", "Stdin", "InstanceRole", "Logger", "stdinName"}
	for f, value := range reflect.ValueOf(all).Fields() {
		if value.IsZero() && !slices.Contains(ofThisProcess, f.Name) {
			t.Errorf("ReadingOptions lacks %s, so workers would not be told of it", f.Name)
		}
	}
}
