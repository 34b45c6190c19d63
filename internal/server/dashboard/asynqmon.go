package dashboard

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/hibiken/asynqmon"
	"github.com/redis/go-redis/v9"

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

func asynqmonHandler(client redis.UniversalClient, root string, readOnly bool) http.Handler {
	mon := asynqmon.New(asynqmon.Options{
		RootPath:         root,
		RedisConnOpt:     shared{client},
		PayloadFormatter: asynqmon.PayloadFormatterFunc(describe),
		ReadOnly:         readOnly,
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
		mon.ServeHTTP(w, r)
	})
}
