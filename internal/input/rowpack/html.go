package rowpack

import (
	"bytes"
	"html"
)

const tagNames = `pre|p|br|strong|b|em|i|u|code|div|span|ul|ol|li|h[1-6]|font|sup|img|a|html|body|table|tbody|tr|td`

var (
	htmlSign = Pattern(`&(nbsp|quot|lt|gt|amp|emsp|ensp|lbrack|lsqb|#\d+|#[xX][0-9a-fA-F]+);|</(` + tagNames + `)>|<br ?/?>`)
	htmlTag  = Pattern(`</?(` + tagNames + `)(\s[^<>]*)?/?>`)
	lineTag  = Pattern(`^<(br|/(p|div|pre|li|tr|h[1-6]))\b`)
)

// IsHTML reports whether text has the tags or entities of a web page.
func IsHTML(text []byte) bool {
	return (bytes.IndexByte(text, '<') >= 0 || bytes.IndexByte(text, '&') >= 0) && htmlSign().Match(text)
}

// FromHTML returns the text that a page shows. A tag that ends a line there ends one here, unless its line ends anyway.
func FromHTML(text []byte) []byte {
	var plain []byte
	at := 0
	for _, tag := range htmlTag().FindAllIndex(text, -1) {
		plain, at = append(plain, text[at:tag[0]]...), tag[1]
		rest := bytes.TrimLeft(text[at:], " \t")
		switch {
		case bytes.HasPrefix(text[tag[0]:], []byte("</td")):
			plain = append(plain, ' ')
		case lineTag().Match(text[tag[0]:at]) && len(rest) > 0 && rest[0] != '\n' && rest[0] != '\r':
			plain = append(plain, '\n')
		}
	}
	plain = []byte(html.UnescapeString(string(append(plain, text[at:]...))))
	for _, space := range []string{"\u2002", "\u2003", "\u2009"} {
		plain = bytes.ReplaceAll(plain, []byte(space), []byte(" "))
	}
	return plain
}
