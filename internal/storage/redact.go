package storage

import (
	"errors"
	"io/fs"
	"regexp"
)

// secrets finds them in a name that was meant as a URL or an address, however it is mistyped.
var secrets = []struct {
	pattern *regexp.Regexp
	public  string
}{
	{regexp.MustCompile(`(?s)^(\s*(?i:[a-z0-9]+:+/*|https?/+)).*@`), "$1..."},
	{regexp.MustCompile(`(?s)^[^\s/@]*:.*@`), "..."},
	{regexp.MustCompile(`(?s)^(\s*(?i:[a-z0-9]+:+/|https?/+)[^?]*\?).*`), "$1..."},
	{regexp.MustCompile(`(?is)\b(password=|pwd=).*`), "$1..."},
}

// Redact returns a name without the parts that may be secret.
func Redact(name string) string {
	if IsURL(name) {
		location, err := parseLocation(name)
		if err != nil {
			return urlStart.FindString(name) + "..."
		}
		return location.String()
	}
	for _, secret := range secrets {
		name = secret.pattern.ReplaceAllString(name, secret.public)
	}
	return name
}

// RedactError redacts the name in the error for a file that is not there, which may be a mistyped URL.
func RedactError(err error) error {
	if ofPath, isOfPath := errors.AsType[*fs.PathError](err); isOfPath {
		return &fs.PathError{Op: ofPath.Op, Path: Redact(ofPath.Path), Err: ofPath.Err}
	}
	return err
}
