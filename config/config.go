// Package config holds snakeq's settings, and reads them from flags, SNAKEQ_*
// variables and snakeq.yaml, in that order of strength.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/input"
)

// Settings are the values of all keys. docs/commands.md describes each.
type Settings struct {
	Redis  enqueue.Redis
	Format string // empty for the default, which depends on the terminal
	Input  gridfile.Options
	Paths  bool

	Priority string
	Backlog  int64
	BatchTTL time.Duration // 0 for never

	// Shared and ByValue are the two values of the key "shared". Without either, a command chooses.
	Shared, ByValue bool

	DataRoot   string
	OutputRoot string
	Split      int64 // 0 for the default; below 0 never cuts a file
	NoCache    bool

	Concurrency int
	CacheTTL    time.Duration // 0 for never
	Metrics     string
	LogFormat   string
	LogLevel    slog.Level

	RedisListen  string
	Listen       string
	Password     string
	NoPassword   bool
	AllowedHosts []string
	ReadOnly     bool
	BasePath     string // empty, or like "/snakeq"

	MaxUploadSize int64
	MaxUploads    int
	UploadIdle    time.Duration // 0 for no limit

	// InputOrigins describe the reading options that a variable or the file has set, as in "--invert=true from snakeq.yaml".
	InputOrigins []string
	// UnknownVariables are SNAKEQ_* variables that name no key. They are no
	// error, since Kubernetes and others set such variables of their own.
	UnknownVariables []string
}

// AddFlags defines the flags of the given keys. It panics on an unknown key.
func AddFlags(flags *pflag.FlagSet, names ...string) {
	all := new(Settings).keys()
	for _, name := range names {
		k := all[slices.IndexFunc(all, func(k key) bool { return k.name == name })]
		switch {
		case k.fallback == "false", name == "shared":
			flags.Bool(name, false, k.usage)
		case k.fallback == "" && isListKey(name):
			flags.Var(new(list), name, k.usage)
		default:
			flags.String(name, k.fallback, k.usage)
		}
		flags.Lookup(name).Annotations = map[string][]string{isKey: nil}
	}
}

// Set gives one key a value, which is written as for its flag.
func (s *Settings) Set(name, value string) error {
	for _, k := range s.keys() {
		if k.name == name {
			return k.set(value)
		}
	}
	return fmt.Errorf("%q is no setting", name)
}

// isListKey reports whether a key takes a list in the file, and may be repeated as a flag.
func isListKey(name string) bool {
	return slices.ContainsFunc(input.ReadingOptions(), func(o input.Option) bool { return o.Name == name && o.IsList })
}

// A list is a flag whose values are joined by commas.
type list []string

func (l *list) String() string { return strings.Join(*l, ",") }
func (*list) Type() string     { return "string" }

func (l *list) Set(value string) error {
	*l = append(*l, value)
	return nil
}

// isKey marks the flags of AddFlags, since a command may use a key's name for a flag of its own.
const isKey = "snakeq-setting"

// settingFlag returns nil unless AddFlags has defined a flag of that name.
func settingFlag(flags *pflag.FlagSet, name string) *pflag.Flag {
	flag := flags.Lookup(name)
	if flag == nil {
		return nil
	}
	if _, isSetting := flag.Annotations[isKey]; !isSetting {
		return nil
	}
	return flag
}

// Load reads and checks every setting. The file is the one named, or else
// $SNAKEQ_CONFIG, or else snakeq.yaml in the current folder if there is one.
func Load(file string, flags *pflag.FlagSet) (*Settings, error) {
	s := &Settings{}
	keys := s.keys()
	v := viper.New()
	file, err := readFile(v, cmp.Or(file, os.Getenv("SNAKEQ_CONFIG")), keys)
	if err != nil {
		return nil, err
	}
	known := []string{"SNAKEQ_CONFIG"}
	for _, k := range keys {
		variable := "SNAKEQ_" + strings.ToUpper(strings.ReplaceAll(k.name, "-", "_"))
		known = append(known, variable)
		v.SetDefault(k.name, k.fallback)
		v.MustBindEnv(k.name, variable)
		flag := settingFlag(flags, k.name)
		if flag != nil {
			_ = v.BindPFlag(k.name, flag) // it fails only without a flag
		}
		// viper chooses the value, but does not tell where that has come from.
		origin, source := k.name+" in "+file, file
		if flag != nil && flag.Changed {
			origin, source = "--"+k.name, ""
		} else if os.Getenv(variable) != "" {
			origin, source = variable, variable
		}
		value := v.GetString(k.name)
		if _, isList := v.Get(k.name).([]any); isList && (k.name == "allow-host" || isListKey(k.name)) {
			value = strings.Join(v.GetStringSlice(k.name), ",")
		} else if isList {
			return nil, fmt.Errorf("%s: give one value, not a list", origin)
		}
		if err := k.set(value); err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
		if source != "" && s.changesInput(k.name) {
			s.InputOrigins = append(s.InputOrigins, fmt.Sprintf("--%s=%s from %s", k.name, fault.ShellWord(value), source))
		}
	}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "SNAKEQ_") && !slices.Contains(known, name) {
			s.UnknownVariables = append(s.UnknownVariables, name)
		}
	}
	return s, nil
}

// changesInput reports whether a key is a reading option that does not have its default.
func (s *Settings) changesInput(name string) bool {
	opts := input.Options(s.Input)
	return slices.ContainsFunc(input.ReadingOptions(), func(o input.Option) bool { return o.Name == name && o.Get(&opts) != "" })
}

func readFile(v *viper.Viper, named string, keys []key) (string, error) {
	file := cmp.Or(named, "snakeq.yaml")
	v.SetConfigFile(file)
	v.SetConfigType("yaml")
	switch err := v.ReadInConfig(); {
	case errors.Is(err, fs.ErrNotExist) && named == "":
	case errors.As(err, new(viper.ConfigParseError)):
		// The parser's own message may quote a password.
		place := regexp.MustCompile(`line \d+`).FindString(err.Error())
		return "", fmt.Errorf(`%s: not a YAML file of "key: value" lines`, strings.TrimSpace(file+" "+place))
	case err != nil:
		return "", fmt.Errorf("settings: %w", err)
	}
	for _, name := range slices.Sorted(slices.Values(v.AllKeys())) {
		if !slices.ContainsFunc(keys, func(k key) bool { return k.name == name }) {
			return "", fmt.Errorf("%s: unknown key %q; keys are named like the flags", file, name)
		}
	}
	return file, nil
}
