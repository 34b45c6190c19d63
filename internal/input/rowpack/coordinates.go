package rowpack

import "bytes"

// A prompt may give the snake's cells as a list of pairs, which has the form of a grid of two columns.

var (
	// pairs finds pairs in parentheses, the two cells of the start, and two cells of which the last is in no grid of 0 and 1.
	pairs = Pattern(`^([\[({] ?\( ?\d+ ?, ?\d+ ?\)|\[\[0, ?0\], ?\[0, ?1\]\]|\[\[\d+, ?\d+\], ?\[\d+, ?(\d\d+|[2-9])\]\])`)
	// inSentence finds a bracket that follows a word.
	inSentence = Pattern(`\pL:? +[\[({]`)
)

// BeginsWithCoordinates is for a text that begins with a bracket, in the middle of a sentence.
func BeginsWithCoordinates(text []byte) bool { return pairs().Match(text) }

// WithoutCoordinates returns a text in which no list of them in a sentence looks like a grid.
func WithoutCoordinates(text []byte) []byte {
	plain := bytes.Clone(text)
	for _, found := range inSentence().FindAllIndex(text, -1) {
		if bracket := found[1] - 1; BeginsWithCoordinates(text[bracket:]) {
			plain[bracket] = ' '
		}
	}
	return plain
}
