package dashboard

import (
	"context"
	"html/template"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/draw"
	"github.com/snakeq/snakeq/internal/hashes"
	"github.com/snakeq/snakeq/internal/server"
)

type lookup struct {
	Query   string
	Row     *enqueue.Row
	Drawing template.HTML
	Notice  string
}

// lookup shows a hash's cached result, or draws a pasted grid.
func (s *Site) lookup(_ context.Context, r *http.Request) (page, error) {
	l := &lookup{}
	p := page{Title: "Look up", Lookup: l}
	l.Query = r.Form.Get("q")
	switch word := strings.TrimSpace(l.Query); {
	case word == "":
	case hashes.IsHash(word) && (len(word) == 64 || strings.Trim(word, "01") != ""): // a few of only 0 and 1 are a row of a grid
		return p, s.lookUpHash(r.Context(), l, word)
	case !utf8.ValidString(l.Query) || strings.ContainsRune(l.Query, 0):
		l.Query, l.Notice = "", "That is not text." // an archive could unpack to any size
	default:
		s.drawing <- struct{}{}
		defer func() { <-s.drawing }()
		return p, l.draw()
	}
	return p, nil
}

func (s *Site) lookUpHash(ctx context.Context, l *lookup, digits string) error {
	ctx, cancel := context.WithTimeout(ctx, server.TimeToLookUp(digits, pageTime))
	defer cancel()
	rows, err := s.client.LookupHashes(ctx, []string{digits}, enqueue.LookupOptions{})
	if err != nil {
		return err
	}
	if rows[0].Error != "" {
		l.Notice = "Not found: " + rows[0].Error + "."
		return nil
	}
	withPath, err := s.client.LookupHash(ctx, rows[0].Hash, enqueue.LookupOptions{Paths: true})
	if l.Row = &rows[0]; withPath.Cached {
		l.Row = &withPath
	}
	return err
}

func (l *lookup) draw() error {
	input, err := gridfile.Open([]string{"-"}, gridfile.Options{Stdin: strings.NewReader(l.Query)})
	if err != nil {
		return err
	}
	for rec := range input.All() {
		if l.Row != nil {
			l.Notice = "The text holds more; this is its first grid."
			break
		} else if rec.Err != nil {
			l.Notice = "That is neither a hash nor a grid: " + rec.Err.Error() + "."
			break
		}
		picture := draw.New(rec.Grid)
		res := picture.Result()
		l.Row = &enqueue.Row{Hash: rec.Grid.Hash(), Rows: rec.Grid.Rows(), Cols: rec.Grid.Cols(), Outcome: res.Outcome, Moves: res.Moves, Path: res.Path}
		l.Drawing = template.HTML(picture.SVG(draw.Large)) //nolint:gosec // it holds only numbers and our own words
	}
	return nil
}
