package chart

import (
	"errors"
	"fmt"
)

// ErrUnreachable matches the errors of a chart that could not be had, as against one that is broken: its
// repository is down or wants a login, it is not published, or it is not in the cache when offline.
var ErrUnreachable = errors.New("the chart cannot be reached")

// ErrNotPublished matches those of them where the repository answered, and has other versions of the chart.
var ErrNotPublished = errors.New("the version is not published")

type notPublishedError struct{ error }

func (e notPublishedError) Is(target error) bool { return target == ErrNotPublished }

func (e notPublishedError) Unwrap() error { return e.error }

type unreachableError struct{ message string }

func (e *unreachableError) Error() string { return e.message }

func (e *unreachableError) Is(target error) bool { return target == ErrUnreachable }

func unreachable(format string, args ...any) error {
	return &unreachableError{fmt.Sprintf(format, args...)}
}
