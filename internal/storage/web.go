package storage

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
)

const maxRedirects = 10

// getFromWeb follows redirects itself. net/http would pass a password on to other ports
// and paths, and a query in the Referer, and its errors quote the URL.
func (o *Object) getFromWeb(ctx context.Context, header http.Header) (*reply, error) {
	target, err := url.Parse(o.location.String())
	if err != nil {
		return nil, err
	}
	target.RawQuery = o.location.query
	header.Set("Accept-Encoding", "identity")
	header.Set("User-Agent", "snakeq")
	for range maxRedirects + 1 {
		req := (&http.Request{Method: http.MethodGet, URL: target, Header: header.Clone()}).WithContext(ctx)
		if _, isTrusted := locationOf(target).beneath(o.trusted); o.location.user != nil && (isTrusted || o.isItself(target)) {
			password, _ := o.location.user.Password()
			req.SetBasicAuth(o.location.user.Username(), password)
		}
		resp, err := o.client.web.RoundTrip(req) // the reply's reader closes it
		if err != nil {
			return nil, err
		}
		if resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusPartialContent && resp.Header.Get("Content-Range") != "" {
			return &reply{
				body: resp.Body, header: resp.Header,
				isUnframed: resp.ContentLength < 0 && len(resp.TransferEncoding) == 0,
				isIndex:    strings.HasSuffix(target.Path, "/") && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html"),
			}, nil
		}
		resp.Body.Close()
		if target, err = redirection(target, resp); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the server redirects it more than 10 times")
}

func (o *Object) isItself(target *url.URL) bool {
	return locationOf(target).String() == o.location.String()
}

// redirection returns where a reply without content leads, or else its error.
func redirection(from *url.URL, resp *http.Response) (*url.URL, error) {
	location := resp.Header.Get("Location")
	if resp.StatusCode/100 != 3 || location == "" {
		refusal := statusError{status: resp.StatusCode}
		if refusal.status == http.StatusUnauthorized || refusal.status == http.StatusForbidden {
			refusal.detail = ": check the user and password in the URL, or whether its signature has expired"
		}
		return nil, refusal
	}
	to, err := from.Parse(location)
	switch {
	case err != nil || to.Scheme != "http" && to.Scheme != "https":
		return nil, errors.New("the server redirects it to something that is no web address")
	case from.Scheme == "https" && to.Scheme == "http":
		return nil, errors.New("the server redirects it from https to http, which is not followed")
	}
	return to, nil
}
