package judge

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// This file finds the claim in a longer text.

// maxMatches bounds the memory that --extract takes for one text.
const maxMatches = 1_000_000

// lastMatch returns the last match that is not empty, or its first group that took part.
func lastMatch(extract *regexp.Regexp, text string) (string, error) {
	matches := extract.FindAllStringSubmatchIndex(text, maxMatches+1)
	if len(matches) > maxMatches {
		return "", errors.New("--extract matches it more than a million times, over the limit")
	}
	for _, m := range slices.Backward(matches) {
		if m[0] == m[1] {
			continue
		}
		for group := range slices.Chunk(m[2:], 2) {
			if group[0] >= 0 {
				return text[group[0]:group[1]], nil
			}
		}
		return text[m[0]:m[1]], nil
	}
	return "", errors.New("--extract does not match it")
}

// lastMarked returns what the last <answer></answer> or \boxed{} holds, or else the whole text.
func lastMarked(text string) (_ string, isMarked bool) {
	tagged, tagAt := lastTagged(text)
	boxed, boxAt := lastBoxed(text)
	switch {
	case boxAt > tagAt:
		return latexText.ReplaceAllString(boxed, " "), true
	case tagAt >= 0:
		return tagged, true
	}
	return text, false
}

// latexText finds what LaTeX needs around letters and between them.
var latexText = regexp.MustCompile(`\\(text\w*|math\w+|[ ,;])|[{}]`)

// lastTagged returns the content of the last pair of tags and where that begins, or -1.
func lastTagged(text string) (content string, at int) {
	const opening, closing = "<answer>", "</answer>"
	end := lastTag(text, closing)
	at = lastTag(text[:max(end, 0)], opening)
	if at < 0 {
		return "", -1
	}
	return text[at+len(opening) : end], at
}

// lastTag finds a tag in any letter case.
func lastTag(text, tag string) int {
	for at := strings.LastIndexByte(text, '<'); at >= 0; at = strings.LastIndexByte(text[:at], '<') {
		if strings.EqualFold(text[at:min(at+len(tag), len(text))], tag) {
			return at
		}
	}
	return -1
}

// lastBoxed returns the content of the last box that is closed and where that begins, or -1.
func lastBoxed(text string) (content string, at int) {
	const opening = `\boxed{`
	// A box that holds an open one is open too, so each search ends where the one before began.
	for at = strings.LastIndex(text, opening); at >= 0; at = strings.LastIndex(text, opening) {
		inside, depth := text[at+len(opening):], 1
		for i := range len(inside) {
			switch inside[i] {
			case '{':
				depth++
			case '}':
				depth--
			}
			if depth == 0 {
				return inside[:i], at
			}
		}
		text = text[:at]
	}
	return "", -1
}
