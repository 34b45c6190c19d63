package dashboard

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/output/export"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/server"
)

// download streams the rows that a batch's page would show. The file's name tells if the batch is not done.
func (s *Site) download(format, contentType string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := s.streams.Take(1); err != nil {
			s.problem(w, r, err)
			return
		}
		defer s.streams.Release(1)
		f, filterErr := parseFilter(r)
		status, err := s.client.Status(r.Context(), r.PathValue("id"))
		if status.Output != "" {
			err = enqueue.ErrNoRows
		}
		if err := cmp.Or(filterErr, err); err != nil {
			s.problem(w, r, err)
			return
		}
		name := status.Batch
		if !f.TakesAll() {
			name += ".filtered"
		}
		if status.State != enqueue.Done {
			name += ".partial"
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s.%s"`, name, format))
		stream := server.NewStream(w, r)
		out := &export.Export{Filter: f.Filter, Sink: record.NewResults(record.Target{Out: stream, Format: format}, record.RowColumns)}
		err = s.client.Results(r.Context(), status.Batch, enqueue.ResultsOptions{}, func(rows []enqueue.Row) error {
			return export.Rows(out, rows)
		})
		if status.State != enqueue.Done && errors.Is(err, enqueue.ErrIncomplete) {
			err = nil // the name says that it is partial
		}
		if err != nil || out.Sink.Close() != nil {
			stream.BreakOff() // so that the browser does not keep it as a whole file
		}
		server.AllowReply(w)
	}
}
