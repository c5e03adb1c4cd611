# Served as /api/v1/openapi.json, after the class OpenApi has expanded these keys:
#   x-request  an operation's body is that record of ApiRequest
#   x-record   a schema gets the fields of those Java records, and of every type that they name
#   x-names    the published name of each Java type that has another
#   x-parts    only holds anchors
x-names:
  DoctorFinding: Ailment
  DoctorFinding.Code: Ailment.Code
  DoctorFinding.Severity: Ailment.Severity
  OperationReport.Entry: OperationReport.Step
  PlanResult.Status: Evacuee.Status
  Preview.MoveOutcome: Preview.Fate
  RestoreReport.RestoredPlan: RestoreReport.PlanReport
  SiteTask.Step: Errand.Step
x-parts:
  - &problem {$ref: "#/components/responses/Problem"}
  - &name {$ref: "#/components/schemas/Name"}
  - &text {$ref: "#/components/schemas/Text"}
  - &flag {type: boolean, default: false}
  - &plan {name: plan, in: path, required: true, schema: *name}
  - &site {name: site, in: path, required: true, schema: *name}
  - &evacuation {name: evacuation, in: path, required: true, schema: *name}
  - &asker {name: site, in: query, required: true, schema: *name}
  - &cursor {name: cursor, in: query, schema: *name, description: The last page's next.}
  - &selector {name: selector, in: query, schema: {type: string}, description: "Labels, as in tier=1,team!=erp."}
  - &fresh io.fenceline.api.Freshness
  - &lease {application/json: {schema: {$ref: "#/components/schemas/Lease"}}}
  - &noLease
    <<: *lease
    application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
  - &command
    "202": {$ref: "#/components/responses/Accepted"}
    "409": {$ref: "#/components/responses/Refused"}
    default: *problem
  - &commandOrDryRun
    <<: *command
    "200":
      description: The dry run, even of something that would be refused.
      content: {application/json: {schema: {$ref: "#/components/schemas/DryRun"}}}
  - &alive
    content:
      application/json:
        schema: {type: object, required: [status], properties: {status: {type: string}}}
  - &lines {application/x-ndjson: {schema: {type: string}}}

openapi: 3.1.0
info:
  title: Fenceline
  version: v1
  description: >-
    Any node answers any call. x-role is the least role that a call's token needs. Every GET also
    takes HEAD. An unknown query parameter or body field is refused. Answers may gain fields, and
    enumerations values. Fields that end in _seconds may be fractions. If stale is true, the node has
    no quorum, and the answer is what it last knew.
security: [{token: []}]

paths:
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the process serves
      security: []
      responses:
        "200": {<<: *alive, description: It does.}
  /readyz:
    get:
      operationId: getReadiness
      summary: Whether the node reaches the store
      security: []
      responses:
        "200": {<<: *alive, description: It does.}
        "503": *problem
  /metrics:
    get:
      operationId: getMetrics
      summary: The metrics
      x-role: viewer
      responses:
        "200": {description: Prometheus's text format., content: {text/plain: {schema: {type: string}}}}
        default: *problem
  /api/v1/openapi.json:
    get:
      operationId: getOpenApi
      summary: This document
      x-role: viewer
      responses:
        "200":
          description: OpenAPI 3.1.
          content: {application/json: {schema: {type: object, additionalProperties: true}}}
        default: *problem
  /api/v1/status:
    get:
      operationId: getStatus
      summary: The nodes and the repository
      x-role: viewer
      responses:
        "200":
          description: As this node sees them.
          content: {application/json: {schema: {$ref: "#/components/schemas/ClusterStatus"}}}
        default: *problem
  /api/v1/whoami:
    get:
      operationId: whoAmI
      summary: The caller's token
      x-role: viewer
      responses:
        "200":
          description: Its name, role and scope.
          content: {application/json: {schema: {$ref: "#/components/schemas/Caller"}}}
        default: *problem
  /api/v1/overview:
    get:
      operationId: getOverview
      summary: Counts of the token's plans, and a page of them, the most pressing first
      x-role: viewer
      parameters:
        - name: search
          in: query
          schema: {type: string, maxLength: 200}
          description: Words of a name or a description, or a whole label=value.
        - {name: grade, in: query, explode: false, schema: {type: array, items: {$ref: "#/components/schemas/Grade"}}}
        - {name: code, in: query, explode: false, schema: {type: array, items: {$ref: "#/components/schemas/Finding.Code"}}}
        - {name: site, in: query, schema: *name, description: The site of a finding.}
        - {name: owner, in: query, schema: *name}
        - {name: device, in: query, schema: *name, description: A shared device.}
        - {name: can_fail_over, in: query, schema: {type: boolean}}
        - {name: unreachable, in: query, schema: *name, description: A site that the plan cannot reach.}
        - {name: standby, in: query, schema: *name, description: A site that should be a standby of the plan.}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
      responses:
        "200":
          description: The counts are of all the token's plans, whatever the filter.
          content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}
        default: *problem
  /api/v1/doctor:
    post:
      operationId: examine
      summary: Look for what would stop a failover, and change nothing
      x-role: operator
      parameters:
        - {name: plan, in: query, schema: *name}
        - *selector
        - *cursor
      responses:
        "200":
          description: The store, the nodes and one page of plans.
          content: {application/json: {schema: {$ref: "#/components/schemas/Checkup"}}}
        default: *problem

  /api/v1/availability-plans:
    get:
      operationId: listPlans
      summary: The plans' statuses, in name order
      x-role: viewer
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - *cursor
        - *selector
      responses:
        "200":
          description: One page.
          content: {application/json: {schema: {$ref: "#/components/schemas/PlanPage"}}}
        default: *problem
  /api/v1/availability-plans/{plan}:
    get:
      operationId: getPlan
      summary: One plan's status
      description: It comes from the node's mirror. Never decide from it whether to write.
      x-role: viewer
      parameters: [*plan]
      responses:
        "200":
          description: The status.
          content: {application/json: {schema: {$ref: "#/components/schemas/PlanStatus"}}}
        default: *problem
  /api/v1/availability-plans/{plan}/held-change:
    get:
      operationId: getHeldChange
      summary: How Git's version differs from the plan in force, and why it is held
      x-role: admin
      parameters: [*plan]
      responses:
        "200":
          description: The change. Its lists are empty if nothing waits.
          content: {application/json: {schema: {$ref: "#/components/schemas/HeldChange"}}}
        default: *problem
  /api/v1/availability-plans/{plan}/history:
    get:
      operationId: getHistory
      summary: A plan's history, newest first
      x-role: viewer
      parameters:
        - *plan
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 50}}
        - {name: before, in: query, schema: {type: integer, format: int64}, description: The last page's next.}
        - {name: after, in: query, schema: {type: integer, format: int64}, description: Only later ticks.}
        - {name: operation, in: query, schema: *name}
      responses:
        "200":
          description: One page. It never ends inside a tick, so it can be longer than the limit.
          content: {application/json: {schema: {$ref: "#/components/schemas/HistoryPage"}}}
        default: *problem
  /api/v1/availability-plans/{plan}/lease:
    get:
      operationId: getLease
      summary: Whether a site may write
      description: It rests on a linearizable read. The generation is the fencing token.
      x-role: viewer
      parameters: [*plan, *asker]
      responses:
        "200": {description: "The answer is known, and may be no.", content: *lease}
        "404": {description: There is no such plan or site., content: *lease}
        "503": {description: "There is no quorum, or the plan is frozen.", content: *noLease}
        default: *problem
  /api/v1/availability-plans/{plan}/active:
    get:
      operationId: getActive
      summary: The lease as a status code, for load balancers
      x-role: viewer
      parameters:
        - *plan
        - *asker
        - name: on_unknown
          in: query
          schema: {type: string, enum: [last]}
          description: With no answer, repeat the last one, until this node sets about fencing the site.
      responses:
        "200": {description: The site holds the plan., content: *lease}
        "503": {description: "It does not, or that is not known.", content: *noLease}
        default: *problem

  /api/v1/availability-plans/{plan}/failover:
    post:
      operationId: failOver
      summary: Fence the other sites, and promote one
      x-role: operator
      parameters: [*plan]
      x-request: Failover
      responses: *commandOrDryRun
  /api/v1/availability-plans/{plan}/abort:
    post:
      operationId: abort
      summary: End a failover and go back to the last owner, or end a restart
      x-role: operator
      parameters: [*plan]
      x-request: Abort
      responses: *command
  /api/v1/availability-plans/{plan}/restart:
    post:
      operationId: restart
      summary: Restart one site with no failover, or every site with a switchover
      x-role: operator
      parameters: [*plan]
      x-request: Restart
      responses: *commandOrDryRun
  /api/v1/availability-plans/{plan}/drill:
    post:
      operationId: drill
      summary: Promote an isolated copy of a standby, check it and remove it
      x-role: operator
      parameters: [*plan]
      x-request: Drill
      responses: *command
  /api/v1/availability-plans/{plan}/drill/cancel:
    post:
      operationId: cancelDrill
      summary: End the drill, or the keeping of its copy
      x-role: operator
      parameters: [*plan]
      x-request: CancelDrill
      responses: *command
  /api/v1/availability-plans/{plan}/pause:
    post:
      operationId: pause
      summary: Stop automatic failover and moves, and disarm self-fencing
      description: After a 409 with the code STILL_ARMED, the pause stands and the disarming goes on.
      x-role: operator
      parameters: [*plan]
      x-request: Pause
      responses: *command
  /api/v1/availability-plans/{plan}/resume:
    post:
      operationId: resume
      summary: End a pause
      x-role: operator
      parameters: [*plan]
      x-request: Resume
      responses: *command
  /api/v1/availability-plans/{plan}/relax:
    post:
      operationId: relax
      summary: Let the owner of a strict plan write without its standbys for a time
      x-role: admin
      parameters: [*plan]
      x-request: Relax
      responses: *command
  /api/v1/availability-plans/{plan}/approve:
    post:
      operationId: approveChange
      summary: Let a held change of the plan apply
      x-role: admin
      parameters: [*plan]
      x-request: ApproveChange
      responses: *command
  /api/v1/availability-plans/{plan}/recover:
    post:
      operationId: recover
      summary: Name the owner of a frozen plan
      x-role: admin
      parameters: [*plan]
      x-request: Recover
      requestBody: {required: true}
      responses: *commandOrDryRun
  /api/v1/availability-plans/{plan}/sites/{site}/attest:
    post:
      operationId: attest
      summary: Let a failover pass a site that is down, leaving a debt
      x-role: operator
      parameters: [*plan, *site]
      x-request: Attest
      responses: *command
  /api/v1/availability-plans/{plan}/sites/{site}/decommission:
    post:
      operationId: decommission
      summary: Declare that a site will never return
      x-role: admin
      parameters: [*plan, *site]
      x-request: Decommission
      responses: *command
  /api/v1/availability-plans/{plan}/sites/{site}/fence:
    post:
      operationId: fence
      summary: Fence a site that does not own the plan
      x-role: operator
      parameters: [*plan, *site]
      x-request: FenceOrCheck
      responses: *command
  /api/v1/availability-plans/{plan}/sites/{site}/check:
    post:
      operationId: check
      summary: Read a site's targets again
      x-role: operator
      parameters: [*plan, *site]
      x-request: FenceOrCheck
      responses: *command
  /api/v1/availability-plans/{plan}/sites/{site}/prepare:
    post:
      operationId: prepare
      summary: Let a site run for a time without counting as drift
      x-role: operator
      parameters: [*plan, *site]
      x-request: Prepare
      responses: *command
  /api/v1/availability-plans/{plan}/sites/{site}/standby:
    post:
      operationId: returnToStandby
      summary: Make a fenced site a standby
      x-role: operator
      parameters: [*plan, *site]
      x-request: Standby
      responses: *commandOrDryRun
  /api/v1/availability-plans/{plan}/sites/{site}/readings:
    post:
      operationId: takeReadings
      summary: Read a site's targets from every node, and change no state
      x-role: operator
      parameters: [*plan, *site]
      x-request: Readings
      responses:
        "200":
          description: Each target, as each node reads it.
          content: {application/json: {schema: {$ref: "#/components/schemas/SiteReadings"}}}
        default: *problem

  /api/v1/evacuations:
    get:
      operationId: listEvacuations
      summary: The evacuations, newest first
      x-role: viewer
      responses:
        "200":
          description: Without their plans.
          content: {application/json: {schema: {$ref: "#/components/schemas/EvacuationList"}}}
        default: *problem
    post:
      operationId: evacuate
      summary: Fail over the plans that a site or zone owns
      x-role: operator
      x-request: Evacuate
      responses:
        <<: *command
        "200":
          description: The dry run. One that takes over 9 s gets 202 instead.
          content: {application/json: {schema: {$ref: "#/components/schemas/EvacuationStatus"}}}
  /api/v1/evacuations/{evacuation}:
    get:
      operationId: getEvacuation
      summary: An evacuation, with a result for each plan
      x-role: viewer
      parameters:
        - *evacuation
        - name: changed_after
          in: query
          schema: {type: integer, format: int64, minimum: 0}
          description: The last answer's revision, for only the plans that have changed.
      responses:
        "200":
          description: The evacuation.
          content: {application/json: {schema: {$ref: "#/components/schemas/Evacuation"}}}
        default: *problem
  /api/v1/evacuations/{evacuation}/cancel:
    post:
      operationId: cancelEvacuation
      summary: Begin no more of an evacuation's plans
      x-role: operator
      parameters: [*evacuation]
      x-request: CancelEvacuation
      responses: *command

  /api/v1/report:
    get:
      operationId: getReport
      summary: Search the plans' histories
      x-role: viewer
      parameters:
        - {name: operation, in: query, schema: *name}
        - {name: tag, in: query, schema: *name}
        - {name: since, in: query, schema: {type: string, format: date-time}}
        - {name: until, in: query, schema: {type: string, format: date-time}}
        - {name: plan, in: query, schema: *name}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
        - *selector
        - *cursor
      responses:
        "200":
          description: One page. It can be empty and still have a next.
          content: {application/json: {schema: {$ref: "#/components/schemas/ReportPage"}}}
        default: *problem

  /api/v1/source/approve:
    post:
      operationId: approveCommit
      summary: Accept the commit that waits for an admin
      x-role: admin
      x-request: ApproveCommit
      responses: *command
  /api/v1/dry-runs:
    post:
      operationId: previewCommit
      summary: Judge plan files as if they were the branch's head
      x-role: viewer
      requestBody: {required: true, content: {application/zip: {}}}
      responses:
        "200":
          description: What they would change.
          content: {application/json: {schema: {$ref: "#/components/schemas/LiveState"}}}
        default: *problem
  /api/v1/webhook:
    post:
      operationId: promptSource
      summary: Have the repository read now
      description: It needs GitHub's, Gitea's or Forgejo's signature, or GitLab's token.
      security: []
      requestBody: {content: {"*/*": {}}}
      responses:
        "202":
          description: It will be.
          content:
            application/json:
              schema: {type: object, required: [message], properties: {message: {type: string}}}
        default: *problem

  /api/v1/tokens:
    get:
      operationId: listTokens
      summary: List the cluster's tokens, and those in each node's file
      x-role: admin
      responses:
        "200":
          description: By name, without the revoked ones.
          content: {application/json: {schema: {$ref: "#/components/schemas/TokenList"}}}
        default: *problem
    post:
      operationId: createToken
      summary: Create a token that every node accepts
      x-role: admin
      x-request: CreateToken
      responses:
        "201":
          description: The token. It cannot be shown again.
          content: {application/json: {schema: {$ref: "#/components/schemas/TokenCreated"}}}
        default: *problem
  /api/v1/tokens/revoke:
    post:
      operationId: revokeToken
      summary: End every token of a name, on every node
      description: A node without etcd answers 503, but revokes the token for itself and passes that on later.
      x-role: admin
      x-request: RevokeToken
      responses:
        "200":
          description: It is revoked. Repeating the call is harmless.
          content: {application/json: {schema: {$ref: "#/components/schemas/TokenRevoked"}}}
        default: *problem

  /api/v1/backup:
    get:
      operationId: backUp
      summary: Stream a backup
      x-role: admin
      responses:
        "200": {description: 'If the store is lost part-way, the last line has "error".', content: *lines}
        default: *problem
  /api/v1/restore:
    post:
      operationId: restore
      summary: Merge a backup into the store, and freeze every plan
      x-role: admin
      parameters:
        - {name: dry_run, in: query, schema: *flag}
        - {name: force, in: query, schema: *flag, description: Even over live plans.}
        - {name: reason, in: query, schema: *text}
      requestBody: {required: true, content: *lines}
      responses:
        "200":
          description: It has finished.
          content: {application/json: {schema: {$ref: "#/components/schemas/RestoreReport"}}}
        "409": {$ref: "#/components/responses/Refused"}
        default: *problem

components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  responses:
    Accepted:
      description: Accepted. In a plan's history, an operation ends with COMPLETED or FAILED.
      content: {application/json: {schema: {$ref: "#/components/schemas/Accepted"}}}
    Refused:
      description: Refused. The problem's refusals, or a restore's report, say why.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Problem:
      description: An RFC 9457 problem. After a 503, its detail says whether a command may have been carried out.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Name: {type: string, pattern: "^[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$"}
    Text: {type: string, maxLength: 1000, description: One line.}
    Accepted: {x-record: io.fenceline.api.CommandAccepted}
    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        field: {type: string, description: The field or parameter at fault.}
        token_revoked: {type: boolean, description: "With a 401: do not try the token at another node."}
        refusals: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        report: {$ref: "#/components/schemas/RestoreReport"}
    PlanPage:
      x-record: *fresh
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/PlanStatus"}}
        next: {type: [string, "null"]}
        no_match: {type: string, description: Why the selector matches nothing.}
    EvacuationList:
      x-record: *fresh
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/EvacuationStatus"}}
    TokenList:
      x-record: *fresh
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/ListedToken"}}
    ListedToken: {x-record: io.fenceline.engine.api.CredentialApi$ListedToken}
    TokenCreated: {x-record: io.fenceline.api.TokenCreated}
    TokenRevoked: {x-record: io.fenceline.engine.api.CredentialApi$Revoked}
    Caller:
      type: object
      required: [name, role, plans]
      properties:
        name: {type: string}
        role: {type: string, enum: [viewer, operator, admin]}
        plans: {type: string, description: "Names between commas, each of which may end in *."}
    Overview:
      x-record: [io.fenceline.server.console.Overview, *fresh]
      required: [counted_seconds_ago]
      properties: {counted_seconds_ago: {type: number}}
    Checkup: {x-record: io.fenceline.server.doctor.DoctorReport}
    PlanStatus: {x-record: [io.fenceline.core.status.PlanStatus, *fresh]}
    Evacuation: {x-record: [io.fenceline.core.evacuation.EvacuationStatus, *fresh]}
    EvacuationStatus: {x-record: io.fenceline.core.evacuation.EvacuationStatus}
    ClusterStatus: {x-record: io.fenceline.engine.api.ClusterStatus}
    DryRun: {x-record: io.fenceline.model.command.DryRun}
    HeldChange: {x-record: io.fenceline.review.HeldChange}
    HistoryPage: {x-record: io.fenceline.engine.api.NodeApi$HistoryPage}
    Lease: {x-record: io.fenceline.core.status.Lease}
    LiveState: {x-record: io.fenceline.review.LiveState}
    ReportPage: {x-record: io.fenceline.engine.api.ReportPage}
    RestoreReport: {x-record: io.fenceline.engine.api.RestoreReport}
    SiteReadings: {x-record: io.fenceline.engine.api.SiteReadings}
