openapi: 3.0.3
info:
  title: snakeq
  version: '1'
  description: >-
    Submits batches of grids, streams their rows, and reads the cache. Objects have the fields that the
    commands print, and leave out what is absent. Later releases may add fields. An unknown parameter is refused.
  license: {name: MIT}
security: [{}, {bearer: []}, {basic: []}]

paths:
  /batches:
    post:
      operationId: submitBatch
      summary: Submit a file as a batch, or resume one
      description: >-
        The reply comes when all is sent, not when all is solved. While Redis has no room, the body is not read.
        An upload that breaks off leaves an interrupted batch, which the same request resumes if it names the batch.
      parameters:
        - $ref: '#/components/parameters/batch'
        - $ref: '#/components/parameters/name'
        - $ref: '#/components/parameters/input-format'
        - $ref: '#/components/parameters/key'
        - $ref: '#/components/parameters/wall'
        - $ref: '#/components/parameters/free'
        - $ref: '#/components/parameters/include'
        - $ref: '#/components/parameters/exclude'
        - $ref: '#/components/parameters/invert'
        - $ref: '#/components/parameters/crop'
        - $ref: '#/components/parameters/threshold'
        - $ref: '#/components/parameters/paths'
        - $ref: '#/components/parameters/priority'
        - $ref: '#/components/parameters/batch-ttl'
        - $ref: '#/components/parameters/no-cache'
      requestBody: {$ref: '#/components/requestBodies/File'}
      responses:
        '201':
          description: The batch has its whole input.
          headers:
            Location: {description: The path of the batch., required: true, schema: {type: string}}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Status'}
        '408': {$ref: '#/components/responses/Idle'}
        '409': {$ref: '#/components/responses/Conflict'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '429': {$ref: '#/components/responses/TooMany'}
        '507': {$ref: '#/components/responses/RedisFull'}
        default: {$ref: '#/components/responses/Problem'}
    get:
      operationId: listBatches
      summary: List the batches, oldest first
      parameters:
        - $ref: '#/components/parameters/offset'
        - $ref: '#/components/parameters/limit'
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [batches, total]
                properties:
                  batches: {type: array, items: {$ref: '#/components/schemas/Status'}}
                  total: {type: integer, description: How many there are on all pages.}
                  next: {type: string, description: The path and query of the next page. Absent on the last.}
                  as_of:
                    type: string
                    format: date-time
                    description: When the list was read. It is there if the list may be some seconds old, because more than 200 batches are unfinished.
        default: {$ref: '#/components/responses/Problem'}

  /batches/{id}:
    parameters: [$ref: '#/components/parameters/id']
    get:
      operationId: getBatch
      summary: Get a batch's status
      responses:
        '200': {$ref: '#/components/responses/Status'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteBatch
      summary: Delete a batch with its rows and tasks; the cache keeps its answers
      responses:
        '204': {description: It is deleted.}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Problem'}

  /batches/{id}/rows:
    parameters: [$ref: '#/components/parameters/id']
    get:
      operationId: getRows
      summary: Stream a batch's rows, in input order
      description: >-
        JSON Lines, or CSV if Accept prefers text/csv. The rows that are sent never have a gap. A reply that
        cannot be finished is a 409 if nothing has been sent, and is else broken off.
      parameters:
        - $ref: '#/components/parameters/wait'
        - $ref: '#/components/parameters/fields'
        - $ref: '#/components/parameters/only'
        - $ref: '#/components/parameters/rotations'
        - $ref: '#/components/parameters/unique'
        - $ref: '#/components/parameters/stats'
        - $ref: '#/components/parameters/offset'
        - {name: limit, in: query, description: The most rows to send. Default is all., schema: {type: integer, minimum: 1}}
      responses:
        '200':
          description: The rows.
          headers:
            Snakeq-Waiting: {description: What holds the batch up as the reply begins., schema: {$ref: '#/components/schemas/Waiting'}}
          content:
            application/jsonl:
              schema: {type: string, description: 'One Row to a line, or with stats=true, one Stats.'}
            text/csv:
              schema: {type: string, description: 'A header, and then the same fields.'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '429': {$ref: '#/components/responses/TooMany'}
        default: {$ref: '#/components/responses/Problem'}

  /batches/{id}/cancel:
    parameters: [$ref: '#/components/parameters/id']
    post:
      operationId: cancelBatch
      summary: Stop a batch, and keep the rows that it has
      responses:
        '200': {$ref: '#/components/responses/Status'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Problem'}

  /batches/{id}/retry:
    parameters: [$ref: '#/components/parameters/id']
    post:
      operationId: retryBatch
      summary: Mend a batch, and rerun its failed tasks
      responses:
        '200': {$ref: '#/components/responses/Status'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Problem'}

  /workers:
    get:
      operationId: listWorkers
      summary: List the live workers, oldest first
      parameters:
        - $ref: '#/components/parameters/offset'
        - $ref: '#/components/parameters/limit'
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [workers, total]
                properties:
                  workers: {type: array, items: {$ref: '#/components/schemas/Worker'}}
                  total: {type: integer, description: How many there are on all pages.}
                  next: {type: string, description: The path and query of the next page. Absent on the last.}
        default: {$ref: '#/components/responses/Problem'}

  /grids/{hash}:
    get:
      operationId: getGrid
      summary: Get a grid's cached row
      parameters:
        - name: hash
          in: path
          required: true
          description: The grid's hash. Fewer than 64 digits take a pass over all of Redis's keys.
          schema: {type: string, pattern: '^[0-9a-fA-F]{12,64}$'}
        - $ref: '#/components/parameters/paths'
      responses:
        '200':
          description: The row.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Row'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Problem'}

  /lookup:
    post:
      operationId: lookUp
      summary: Get the cached row of each hash or grid in a file
      description: >-
        The body has one hash to a line, or grids. Nothing is enqueued, and a miss is a row with the outcome
        not_cached. JSON Lines, or CSV if Accept prefers text/csv.
      parameters: &reading
        - $ref: '#/components/parameters/name'
        - $ref: '#/components/parameters/input-format'
        - $ref: '#/components/parameters/key'
        - $ref: '#/components/parameters/wall'
        - $ref: '#/components/parameters/free'
        - $ref: '#/components/parameters/include'
        - $ref: '#/components/parameters/exclude'
        - $ref: '#/components/parameters/invert'
        - $ref: '#/components/parameters/crop'
        - $ref: '#/components/parameters/threshold'
        - $ref: '#/components/parameters/paths'
      requestBody: {$ref: '#/components/requestBodies/File'}
      responses: &answered
        '200':
          description: A row for each, in order.
          headers:
            Snakeq-Note: {description: 'A quoted sentence about files of an archive that were skipped or may have been misread, or about the cache.', schema: {type: string}}
          content:
            application/jsonl:
              schema: {type: string, description: One Row to a line.}
            text/csv:
              schema: {type: string, description: 'A header, and then the same fields.'}
        '408': {$ref: '#/components/responses/Idle'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '429': {$ref: '#/components/responses/TooMany'}
        default: {$ref: '#/components/responses/Problem'}

  /solve:
    post:
      operationId: solve
      summary: Solve the grids in the body, and get their rows
      description: >-
        The body may have 16 MB. The server solves the grids itself, through the cache, so this needs no worker
        and leaves no batch. JSON Lines, or CSV if Accept prefers text/csv.
      parameters: *reading
      requestBody: {$ref: '#/components/requestBodies/File'}
      responses: *answered

  /openapi.json:
    get:
      operationId: getDocument
      summary: Get this document
      responses:
        '200':
          description: This document.
          content:
            application/json:
              schema: {type: object}
        default: {$ref: '#/components/responses/Problem'}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: 'The password of the dashboard, if it has one.'}
    basic: {type: http, scheme: basic, description: 'That password, with any user name.'}

  parameters:
    id:
      name: id
      in: path
      required: true
      schema: {$ref: '#/components/schemas/BatchID'}
    batch:
      name: batch
      in: query
      description: Names the batch, or resumes the one of that name. Default is a new name.
      schema: {$ref: '#/components/schemas/BatchID'}
    name:
      name: name
      in: query
      description: The source of the rows. Its ending helps to tell the format. It is never opened.
      schema: {type: string, maxLength: 1024, default: '-'}
    input-format:
      name: input-format
      in: query
      description: The format of the file, if its content does not tell it.
      schema: {type: string, default: auto, enum: [auto, bmp, brackets, csv, gif, json, jsonl, map, npy, parquet, pbm, pgm, png, ppm, table, tsv]}
    key:
      name: key
      in: query
      description: The only key, column or variable that holds the grid.
      schema: {type: string}
    wall:
      name: wall
      in: query
      description: More symbols, numbers or colours that are walls, parted by commas.
      schema: {type: string}
    free:
      name: free
      in: query
      description: More symbols, numbers or colours that are free, parted by commas.
      schema: {type: string}
    include:
      name: include
      in: query
      description: Globs, parted by commas, for the only members of an archive to read.
      schema: {type: string}
    exclude:
      name: exclude
      in: query
      description: Globs, parted by commas, for members of an archive to pass over.
      schema: {type: string}
    invert:
      name: invert
      in: query
      description: Reads 1 as free and 0 as a wall.
      schema: {type: boolean, default: false}
    crop:
      name: crop
      in: query
      description: Solves only the window R0:R1,C0:C1, which is half open and counts from 0.
      schema: {type: string, example: '1:-1,1:-1'}
    threshold:
      name: threshold
      in: query
      description: The darkest grey that is free in a picture.
      schema: {type: integer, minimum: 1, maximum: 255, default: 206}
    paths:
      name: paths
      in: query
      description: Gives one shortest route for each solved grid. In a look-up, a grid that is cached without one is a miss.
      schema: {type: boolean, default: false}
    priority:
      name: priority
      in: query
      description: Default is the server's setting.
      schema: {$ref: '#/components/schemas/Priority'}
    batch-ttl:
      name: batch-ttl
      in: query
      description: How long the finished batch is kept; 0 is for ever. Default is the server's setting.
      schema: {type: string, example: 7d}
    no-cache:
      name: no-cache
      in: query
      description: Neither reads nor writes the cache for this batch. Default is the server's setting.
      schema: {type: boolean}
    wait:
      name: wait
      in: query
      description: Streams rows until the batch ends. Without this or a limit, a batch that is under way is a 409.
      schema: {type: boolean, default: false}
    fields:
      name: fields
      in: query
      description: The fields of a Row to send, in order.
      schema: {type: array, items: {type: string}}
      explode: false
    only:
      name: only
      in: query
      description: Takes the rows that have one of these outcomes, or whose answers differ from the expected ones.
      schema: {type: array, items: {type: string, enum: [solved, no_route, start_blocked, target_blocked, invalid, mismatch]}}
      explode: false
    rotations:
      name: rotations
      in: query
      description: Takes the solved grids that need MIN:MAX rotations. Either end may be left out.
      schema: {type: string, example: '2:10'}
    unique:
      name: unique
      in: query
      description: Takes the first row of each hash.
      schema: {type: boolean, default: false}
    stats:
      name: stats
      in: query
      description: Sends one record of counts in place of the rows.
      schema: {type: boolean, default: false}
    offset:
      name: offset
      in: query
      description: How many to leave out at the start, of those that any filters take.
      schema: {type: integer, minimum: 0, default: 0}
    limit:
      name: limit
      in: query
      description: The size of a page.
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}

  requestBodies:
    File:
      description: A file in any input format, perhaps packed or an archive. Its content tells the format, not its Content-Type. A multipart form is refused.
      required: true
      content:
        application/octet-stream:
          schema: {type: string, format: binary}

  responses:
    Status:
      description: The batch's status.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Status'}
    Problem:
      description: Any other error, such as 400 for a bad parameter, 401 without the password, 403 from a read-only server, and 503 while Redis is away.
      content: &problem
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    NotFound: {description: 'There is no such batch, or the grid is not cached.', content: *problem}
    Conflict: {description: 'The state of the batch does not allow this, or a resume has other input.', content: *problem}
    Idle: {description: The body paused for longer than upload-idle., content: *problem}
    TooLarge: {description: 'The body is over max-upload-size or the 16 MB of /solve, the rows of one request are over 1 GB, or unique=true is asked of more than 4,000,000 rows.', content: *problem}
    RedisFull: {description: 'Redis has no room, and none will come by itself; or the server has none for a temporary file.', content: *problem}
    TooMany:
      description: The server has its fill of such requests.
      headers:
        Retry-After: {required: true, schema: {type: integer}}
      content: *problem

  schemas:
    BatchID: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$'}
    Priority: {type: string, enum: [high, normal, low]}
    Waiting: {type: string, enum: [Redis full, queue paused, no worker, no worker has a data root, no worker has an output root]}
    Status:
      type: object
      required: [batch, state, total, done, cached, invalid]
      properties:
        batch: {$ref: '#/components/schemas/BatchID'}
        state: {type: string, enum: [submitting, interrupted, running, done, failed, cancelled, unreadable]}
        total: {type: integer, description: 'Grids, with the invalid ones.'}
        done: {type: integer}
        cached: {type: integer}
        invalid: {type: integer, description: Of those that are done.}
        priority: {$ref: '#/components/schemas/Priority'}
        created: {type: string, format: date-time}
        error: {type: string, description: What is wrong with a batch that is failed or unreadable.}
        waiting: {$ref: '#/components/schemas/Waiting'}
        cache_failed: {type: integer, description: Grids that were solved while the cache failed.}
        cache_full: {type: integer, description: Grids that the cache had no room for.}
        bytes: {type: integer, description: The size of a shared or written batch's files.}
        bytes_done: {type: integer}
        mismatched: {type: integer, description: Answers that differ from the expected ones.}
        files: {type: integer, description: The input files of a written batch.}
        files_done: {type: integer, description: Those that were done before count too.}
        output: {type: string, description: 'The folder of a written batch, by its path under the output root.'}
        behind: {type: string, description: 'The batch of higher priority that has the workers, while this one has none.'}
        finished: {type: string, format: date-time}
        seconds_left: {type: integer, description: 'An estimate, while workers are at it.'}
        submitter: {type: string, description: 'user@host, or for an upload, upload@ and the address that it came from.'}
        notes:
          type: array
          items: {type: string}
          description: Only in the reply to an upload. They name files of an archive that were skipped or may have been misread, and a priority that a resume has not changed.
    Worker:
      type: object
      required: [worker, pid, concurrency, active, grids, started]
      properties:
        worker: {type: string}
        host: {type: string}
        pid: {type: integer}
        concurrency: {type: integer}
        active: {type: integer, description: Tasks in hand.}
        grids: {type: integer, description: Done so far.}
        started: {type: string, format: date-time}
        has_data_root: {type: boolean}
        has_output_root: {type: boolean}
        tasks: {type: array, items: {$ref: '#/components/schemas/Task'}}
        version: {type: string, description: 'The build of its program.'}
    Task:
      type: object
      description: One that a worker has in hand.
      required: [batch, chunk, attempt, started, phase, grids]
      properties:
        batch: {type: string}
        chunk: {type: integer, description: 'The number of the task in its batch.'}
        attempt: {type: integer, minimum: 1}
        started: {type: string, format: date-time}
        phase: {type: string, enum: [reading, solving, writing, waiting for Redis]}
        grids: {type: integer, description: Read so far.}
        files: {type: string, description: 'Its input, unless the batch is sent by value.'}
        bytes: {type: integer}
        bytes_read: {type: integer}
    Row:
      type: object
      properties:
        source: {type: string}
        member: {type: string, description: 'The entry, if the source is an archive.'}
        index: {type: integer, description: 'The place in the source, from 0.'}
        id: {type: string}
        expected: {type: integer}
        hash: {type: string, pattern: '^[0-9a-f]{64}$'}
        rows: {type: integer}
        cols: {type: integer}
        outcome: {type: string, enum: [solved, no_route, start_blocked, target_blocked, invalid, not_cached]}
        moves: {type: integer, minimum: -1, description: 'The answer, which is -1 without a route. Absent for invalid and not_cached.'}
        cached: {type: boolean}
        path: {type: string, pattern: '^[RDVH]+$'}
        error: {type: string, description: Where and what is wrong.}
        rotations: {type: integer, description: Only if fields names it.}
    Stats:
      type: object
      required: [grids]
      properties:
        grids: {type: integer}
        solved: {type: integer}
        no_route: {type: integer}
        start_blocked: {type: integer}
        target_blocked: {type: integer}
        invalid: {type: integer}
        cached: {type: integer}
        mismatched: {type: integer}
        rotations: {type: object, additionalProperties: {type: integer}, description: 'Solved grids, by their rotations.'}
    Problem:
      type: object
      description: As in RFC 9457.
      required: [type, title, status, detail, code]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        code:
          type: string
          description: What a program can match.
          enum: [bad_request, broken_off, unauthorized, forbidden, not_found, unknown_batch, not_cached, method_not_allowed, idle,
            mismatch, cancelled, needs_resume, needs_retry, incomplete, no_rows, unreadable, too_large, unsupported, too_many_requests,
            too_many_keys, internal, unavailable, redis_full, disk_full]
        batch: {$ref: '#/components/schemas/BatchID'}
