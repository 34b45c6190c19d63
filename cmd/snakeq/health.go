package main

import (
	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/enqueue"
)

func (a *app) healthCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "health",
		Short:   "Exit with 0 if Redis answers, takes writes and is safe to use",
		Example: "  snakeq health --redis redis.internal:6379",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withClient(cmd.Context(), func(c *enqueue.Client) error { return c.Health(cmd.Context()) })
		},
	}
}
