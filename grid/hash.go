package grid

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
)

// A Hash identifies a grid, whatever file format it came from.
type Hash [sha256.Size]byte

// Hash returns the SHA-256 of [Grid.PBM].
func (g Grid) Hash() Hash { return sha256.Sum256(g.pbm) }

// String returns the hash in lower-case hex.
func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// ParseHash reads 64 hex digits.
func ParseHash(s string) (Hash, error) {
	b, err := hex.DecodeString(s)
	if err != nil || len(b) != len(Hash{}) {
		return Hash{}, errors.New("a grid hash is 64 hex digits")
	}
	return Hash(b), nil
}
