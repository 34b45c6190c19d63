package dashboard

import (
	"context"
	"net/http"

	"github.com/snakeq/snakeq/internal/server/api"
)

type apiPage struct {
	URL         string // of its root, as this request has reached the server
	HasPassword bool
	Routes      []api.Operation
}

func (s *Site) apiPage(_ context.Context, r *http.Request) (page, error) {
	scheme := "http"
	if r.Header.Get("X-Forwarded-Proto") == "https" {
		scheme = "https"
	}
	routes, err := api.Operations()
	return page{Title: "API", API: &apiPage{scheme + "://" + r.Host + s.settings.BasePath + api.Root, s.settings.Password != "", routes}}, err
}

func (s *Site) metricsPage(ctx context.Context, _ *http.Request) (page, error) {
	return page{Title: "Metrics", Live: true, Metrics: s.metrics.Read(ctx)}, nil
}
