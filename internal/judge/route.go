package judge

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// phrases are the moves in the words of the problem statement, and a few other spellings. Up and left are moves too, though illegal ones.
var phrases = map[string]byte{
	"right": 'R', "move right": 'R', "move one cell to the right": 'R',
	"down": 'D', "move down": 'D', "move down one cell": 'D',
	"up": 'U', "move up": 'U', "left": 'L', "move left": 'L',
	"clockwise": 'V', "rotate clockwise": 'V',
	"counterclockwise": 'H', "rotate counterclockwise": 'H', "counter clockwise": 'H', "rotate counter clockwise": 'H',
	"anticlockwise": 'H', "rotate anticlockwise": 'H', "anti clockwise": 'H', "rotate anti clockwise": 'H',
}

const longestPhrase = 6 // words

// ParseRoute takes letters or the statement's words, in either case, and perhaps as a list. It returns capital letters.
func ParseRoute(text string) (string, error) {
	if strings.Trim(text, "RDVH") == "" { // as most are
		return text, nil
	}
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;_->→"'[]`, r) })
	route := make([]byte, 0, len(text))
	for len(words) > 0 {
		used := 1
		if strings.Trim(words[0], "rdvhul") == "" {
			route = append(route, strings.ToUpper(words[0])...)
		} else if letter, n := leadingPhrase(words); n > 0 {
			route, used = append(route, letter), n
		} else {
			return "", fmt.Errorf("the route has %.40q, which is none of R, D, V, H, right, down, rotate clockwise and rotate counterclockwise", words[0])
		}
		words = words[used:]
	}
	return string(route), nil
}

func leadingPhrase(words []string) (letter byte, length int) {
	for last := range slices.Backward(words[:min(len(words), longestPhrase)]) {
		if letter, isKnown := phrases[strings.Join(words[:last+1], " ")]; isKnown {
			return letter, last + 1
		}
	}
	return 0, 0
}
