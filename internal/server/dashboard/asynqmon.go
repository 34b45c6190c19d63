package dashboard

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"

	"github.com/hibiken/asynqmon"
	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/report"
)

// shared lends asynqmon a client that already has its TLS, user and Sentinel set up.
type shared struct{ client redis.UniversalClient }

func (s shared) MakeRedisClient() any { return s.client }

const maxTasksAPage = 100

func describe(_ string, payload []byte) string {
	files := func(s *task.Shard) string {
		return fmt.Sprintf("batch %.64s, task %d, %.300s, %s", s.Batch, s.Number, record.Clean(s.Describe()), report.Size(s.Bytes()))
	}
	if s, err := task.DecodeShard(payload); err == nil {
		return files(&s)
	}
	if w, err := task.DecodeWritten(payload); err == nil {
		return fmt.Sprintf("%s, into %.300s", files(&w.Shard), record.Clean(w.Dir))
	}
	h, err := task.DecodeHeader(payload)
	if err != nil {
		return fmt.Sprintf("%s bytes that this snakeq cannot read", report.Number(len(payload)))
	}
	return fmt.Sprintf("batch %.64s, task %d, %s, %.1f KB", h.Batch, h.Number, report.Count(h.Count, "grid"), float64(h.Size)/1024)
}

func (s *Site) asynqmonHandler() http.Handler {
	root := s.settings.BasePath + "/asynq"
	mon := asynqmon.New(asynqmon.Options{
		RootPath:         root,
		RedisConnOpt:     shared{s.conn.UniversalClient},
		PayloadFormatter: asynqmon.PayloadFormatterFunc(describe),
		ReadOnly:         s.settings.ReadOnly,
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// asynqmon needs inline code. This policy still blocks the fonts that it links from outside.
		w.Header().Set("Content-Security-Policy", "default-src 'self'; script-src 'self' 'unsafe-inline'; "+
			"style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'")
		query := r.URL.Query()
		if size, err := strconv.Atoi(query.Get("size")); err == nil && (size < 1 || size > maxTasksAPage) {
			query.Set("size", strconv.Itoa(maxTasksAPage)) // 0 would list every task
			r = r.Clone(r.Context())
			r.URL.RawQuery = query.Encode()
		}
		switch path := strings.TrimPrefix(r.URL.Path, root); {
		case path == "/api/servers":
			serveEdited(w, r, mon, func(body []byte) []byte { return s.withCapacities(r.Context(), body) })
		case strings.HasPrefix(path, "/api/"), strings.HasPrefix(path, "/static/"):
			mon.ServeHTTP(w, r)
		default:
			serveEdited(w, r, mon, s.withWayBack)
		}
	})
}

// serveEdited changes the body of a handler's answer, unless that is an error.
func serveEdited(w http.ResponseWriter, r *http.Request, h http.Handler, edit func([]byte) []byte) {
	answer := httptest.NewRecorder()
	h.ServeHTTP(answer, r)
	body := answer.Body.Bytes()
	if answer.Code == http.StatusOK {
		body = edit(body)
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(body) // a client that has left needs no answer
}

// withWayBack adds a link to asynqmon's page, which has no setting for one.
func (s *Site) withWayBack(page []byte) []byte {
	base := s.settings.BasePath
	style := `<link rel="stylesheet" href="` + base + `/static/asynqmon.css">`
	link := `<a id="back" href="` + base + `/">Back to snakeq</a>`
	return bytes.Replace(page, []byte("</body>"), []byte(style+link+"</body>"), 1)
}

// withCapacities gives asynq's servers the concurrency of their workers. Their own is a bound that is never reached.
func (s *Site) withCapacities(ctx context.Context, body []byte) []byte {
	var list map[string][]map[string]json.RawMessage
	workers, err := s.client.Workers(ctx)
	if err != nil || json.Unmarshal(body, &list) != nil {
		return body
	}
	for _, server := range list["servers"] {
		i := slices.IndexFunc(workers, func(w enqueue.Worker) bool {
			return w.Batch == "" && string(server["pid"]) == strconv.Itoa(w.PID) && string(server["host"]) == strconv.Quote(w.Host)
		})
		if i >= 0 {
			server["concurrency"] = json.RawMessage(strconv.Itoa(workers[i].Concurrency))
		}
	}
	edited, _ := json.Marshal(list) // it has only what was just read
	return edited
}
