package remote

import (
	"context"
	"errors"
	"net/http"
	"net/url"
)

const maxRedirects = 10

// Follow returns a reply with content, after any redirects. prepare adds to each request what its server may be sent.
// net/http would pass a password on to other ports and paths, and a query in the Referer, and its errors quote the URL.
func (c *Client) Follow(ctx context.Context, target *url.URL, want Range, prepare func(*http.Request)) (*http.Response, error) {
	for range maxRedirects + 1 {
		req := (&http.Request{Method: http.MethodGet, URL: target, Header: http.Header{}}).WithContext(ctx)
		req.Header.Set("Accept-Encoding", "identity")
		req.Header.Set("User-Agent", "snakeq")
		if want != Whole {
			req.Header.Set("Range", want.Header())
		}
		prepare(req)
		resp, err := c.transport.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusPartialContent && resp.Header.Get("Content-Range") != "" {
			return resp, nil
		}
		resp.Body.Close()
		if target, err = redirection(target, resp); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the server redirects it more than 10 times")
}

// redirection returns where a reply without content leads, or else its error.
func redirection(from *url.URL, resp *http.Response) (*url.URL, error) {
	location := resp.Header.Get("Location")
	if resp.StatusCode/100 != 3 || location == "" {
		return nil, Refusal{Status: resp.StatusCode, Code: SafeCode(resp.Header.Get("X-Error-Code"))}
	}
	return NextURL(from, location)
}

// NextURL reads an address that a server has given.
func NextURL(from *url.URL, location string) (*url.URL, error) {
	to, err := from.Parse(location)
	switch {
	case err != nil || to.Scheme != "http" && to.Scheme != "https":
		return nil, errors.New("the server redirects it to something that is no web address")
	case from.Scheme == "https" && to.Scheme == "http":
		return nil, errors.New("the server redirects it from https to http, which is not followed")
	}
	return to, nil
}
