package dashboard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"html/template"
	"math"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/server"
	"github.com/snakeq/snakeq/internal/server/metrics"
)

func (s *Site) parseTemplates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"base":         func() string { return s.settings.BasePath },
		"colour":       s.throughput.colourOf,
		"number":       report.Number,
		"clean":        record.Clean,
		"breakable":    breakable,
		"decimal":      decimal,
		"age":          report.Age,
		"taskProgress": report.TaskProgress,
		"utc":          func(t time.Time) string { return t.UTC().Format(time.DateTime + " UTC") },
		"percent":      func(part, whole int) string { return fmt.Sprint(100*part/max(whole, 1), "%") },
		"size":         report.Size,
	}).ParseFS(files, "templates/*.html"))
}

var namePart = regexp.MustCompile(`[^/_]*[/_]?`)

// breakable cuts a name that is too long for a narrow screen at the places where a line may break.
func breakable(name string) []string {
	const longest = 36
	name = record.Clean(name)
	if len(name) <= longest || strings.Contains(name, " ") {
		return []string{name}
	}
	return namePart.FindAllString(name, -1)
}

// decimal shows a fraction only of a small number.
func decimal(n float64) string {
	if n < 10 {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", n), ".0")
	}
	return report.Number(int(math.Round(n)))
}

// pageTime is how long a page waits for Redis.
const pageTime = 4 * time.Second

// A page has exactly one of its parts.
type page struct {
	Title    string
	Live     bool // the browser refreshes it in place
	ReadOnly bool

	Overview *overview
	Batch    *batchPage
	Lookup   *lookup
	API      *apiPage
	Metrics  []metrics.Gauge
	Problem  string
	// Unreadable names the batch of a Problem, if it can only be deleted.
	Unreadable string
}

// page serves what build returns, or a page that says what went wrong.
func (s *Site) page(build func(context.Context, *http.Request) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), pageTime)
		defer cancel()
		p, err := s.inTurn(ctx, r, build)
		if err != nil {
			s.problem(w, r, err)
			return
		}
		s.render(w, http.StatusOK, p)
	}
}

// inTurn reads a form first, so that a client that sends slowly holds up no other.
func (s *Site) inTurn(ctx context.Context, r *http.Request, build func(context.Context, *http.Request) (page, error)) (page, error) {
	if err := r.ParseForm(); errors.As(err, new(*http.MaxBytesError)) {
		return page{}, err
	}
	select {
	case s.building <- struct{}{}:
	case <-ctx.Done():
		return page{}, server.ErrBusy
	}
	defer func() { <-s.building }()
	return build(ctx, r)
}

func (s *Site) problem(w http.ResponseWriter, r *http.Request, err error) {
	p, status := page{Problem: fault.Explain(err), Live: r.Method == http.MethodGet}, http.StatusServiceUnavailable
	switch {
	case errors.Is(err, enqueue.ErrUnknown):
		p.Title, p.Problem, status = "No such batch", "It may have been removed, or have expired.", http.StatusNotFound
	case errors.Is(err, server.ErrBusy):
		p.Title, status = "Too many requests", http.StatusTooManyRequests
		w.Header().Set("Retry-After", "5")
	case errors.Is(err, enqueue.ErrNoRows):
		p.Title, p.Live, status = "Its rows are in its output folder", false, http.StatusConflict
	case errors.Is(err, errFilter):
		p.Title, p.Live, status = "That is no filter", false, http.StatusBadRequest
	case errors.Is(err, enqueue.ErrIncomplete) || errors.Is(err, enqueue.ErrCancelled):
		p.Title, status = "That was not enough", http.StatusConflict
	case errors.Is(err, enqueue.ErrUnreadable):
		p.Title, p.Unreadable, status = "This batch cannot be read", r.PathValue("id"), http.StatusConflict
	case errors.As(err, new(*http.MaxBytesError)):
		p.Title, p.Problem, status = "That is too large", `The limit here is 2 MB. Draw larger grids with "snakeq show".`, http.StatusRequestEntityTooLarge
	case errors.Is(err, redisconn.ErrLongScan):
		p.Title, p.Live, status = "That takes too long", false, http.StatusUnprocessableEntity
		p.Problem += `. Give all 64 digits of the hash, or use "snakeq get", which has no time limit.`
	case redisconn.IsAway(err):
		p.Title, p.Problem = "Redis is down", fmt.Sprintf("Redis at %s does not answer. This page returns when it does.", s.conn.Addr)
	default:
		p.Title = "That cannot be done"
	}
	s.render(w, status, p)
}

func (s *Site) render(w http.ResponseWriter, status int, p page) {
	p.ReadOnly = s.settings.ReadOnly
	var html bytes.Buffer
	if err := s.templates.ExecuteTemplate(&html, "layout.html", p); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // a client that has left needs no answer
}
