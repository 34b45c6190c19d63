package stores

import (
	"regexp"
	"strings"
)

// secrets finds a password or a query in a name that was meant as a URL or an address, however it is mistyped.
var secrets = []struct {
	pattern *regexp.Regexp
	public  string
}{
	{regexp.MustCompile(`(?s)^(\s*(?i:[a-z0-9]+:+/*|https?/+)).*@`), "$1..."},
	{regexp.MustCompile(`(?s)^[^\s/@]*:.*@`), "..."},
	{regexp.MustCompile(`(?s)^(\s*(?i:[a-z0-9]+:+/|https?/+)[^?]*\?).*`), "$1..."},
	{regexp.MustCompile(`(?is)\b(password=|pwd=).*`), "$1..."},
}

var flagStart = regexp.MustCompile(`^--?[\w-]+=`)

// Redact returns a name, or any other word of a command line, with placeholders for the parts that may be secret.
func Redact(word string) string {
	flag := flagStart.FindString(word)
	name := word[len(flag):]
	if urlStart.MatchString(name) {
		return flag + redactURL(name)
	}
	for _, secret := range secrets {
		name = secret.pattern.ReplaceAllString(name, secret.public)
	}
	return flag + name
}

func redactURL(name string) string {
	l, err := New(Options{}).Locate(name)
	if err != nil {
		return urlStart.FindString(name) + "..."
	}
	public := l.String()
	if l.User != nil {
		public = strings.Replace(public, "://", "://USER:PASSWORD@", 1)
	}
	if l.Query != "" {
		public += "?QUERY"
	}
	return public
}
