-- Fencing tokens for Fenceline's sql-token driver. Load this into the shared database as a
-- superuser, or as a member of pg_signal_backend. Loading it again keeps every floor.
begin;

create schema if not exists fenceline;

-- The highest generation that any call has named. Its row lock puts a plan's calls in single file.
create table if not exists fenceline.plans (
  plan text primary key,
  generation bigint not null
);

-- Each site's floor. (generation, fenced) only ever rises, and fenced ranks above unfenced: a site
-- that was fenced at 7 writes again only with 8 or more, while the owner goes on writing with 7.
create table if not exists fenceline.floors (
  id integer generated always as identity,
  plan text references fenceline.plans,
  site text,
  generation bigint not null,
  fenced boolean not null,
  primary key (plan, site)
);

-- A writer calls this in every transaction. It raises an error unless the token is good, and then
-- holds the site's floor where it is until the transaction ends.
create or replace function fenceline.check_token(plan text, site text, generation bigint)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  floor fenceline.floors;
begin
  if plan is null or site is null or generation is null then
    raise 'a fencing token needs a plan, a site and a generation' using errcode = 'null_value_not_allowed';
  end if;
  -- This lock has a fair queue, so busy writers cannot starve a fence, and pg_locks names its holders.
  perform pg_advisory_xact_lock_shared(f.tableoid::integer, f.id)
    from fenceline.floors f where f.plan = check_token.plan and f.site = check_token.site;
  -- This one fails a REPEATABLE READ or SERIALIZABLE transaction whose snapshot has an old floor.
  if found then
    select * into floor
      from fenceline.floors f where f.plan = check_token.plan and f.site = check_token.site for share;
  end if;
  if floor.id is null or generation > floor.generation then
    raise 'site % of plan % has not been unfenced at generation %', site, plan, generation
      using errcode = 'FL002', hint = 'Try again: a promotion may be under way.';
  elsif floor.fenced or generation < floor.generation then
    raise 'token % of site % is stale: plan % has moved on', generation, site, plan
      using errcode = 'FL001', hint = 'Stop writing.';
  end if;
end $$;

-- Raises one floor, once every transaction that passed check_token under the old one has ended.
create or replace function fenceline.raise_floor(floor fenceline.floors, generation bigint, fenced boolean)
returns void language plpgsql set search_path = pg_catalog, pg_temp set lock_timeout = '250ms' as $$
declare
  class constant oid := 'fenceline.floors'::regclass;
  rounds integer := 0;
  sessions integer[];
  prepared text;
begin
  if (floor.generation, floor.fenced) >= (generation, fenced) then
    return;
  end if;
  loop
    begin
      perform pg_advisory_xact_lock(class::integer, floor.id);
      update fenceline.floors f
        set generation = raise_floor.generation, fenced = raise_floor.fenced where f.id = floor.id;
      return;
    exception when lock_not_available then
      rounds := rounds + 1;
    end;
    with locks as materialized (select * from pg_locks)
    select array_agg(held.pid) filter (where held.pid is not null), string_agg(quote_literal(p.gid), ', ')
      into sessions, prepared
      from locks held
      left join locks own on held.pid is null and own.pid is null
        and own.locktype = 'transactionid' and own.virtualtransaction = held.virtualtransaction
      left join pg_prepared_xacts p on p.transaction = own.transactionid
      where held.locktype = 'advisory' and held.granted
        and (held.classid, held.objid, held.objsubid) = (class, floor.id::oid, 2)
        and held.database = (select oid from pg_database where datname = current_database());
    perform pg_terminate_backend(pid) from unnest(sessions) pid;
    -- Its coordinator may have committed the other half, so it is not ours to roll back.
    if prepared is not null and rounds >= 8 then
      raise 'site % has prepared transactions that can still commit: end % with COMMIT PREPARED or ROLLBACK PREPARED',
        floor.site, prepared using errcode = 'FL003';
    end if;
  end loop;
end $$;

-- Begins a fence or an unfence. Returns the highest generation that the plan has had.
create or replace function fenceline.begin_change(text, text, bigint)
returns bigint language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  highest bigint;
begin
  if current_setting('transaction_isolation') <> 'read committed' then
    raise 'a floor is changed at READ COMMITTED only' using errcode = 'invalid_transaction_state';
  end if;
  -- A floor that a crash could take back is no fence.
  if current_setting('synchronous_commit') <> 'remote_apply' then
    set local synchronous_commit = on;
  end if;
  insert into fenceline.plans as p values ($1, $3)
    on conflict (plan) do update set generation = greatest(p.generation, excluded.generation)
    returning p.generation into highest;
  insert into fenceline.floors (plan, site, generation, fenced)
    select $1, $2, -1, true where not exists (select from fenceline.floors where plan = $1 and site = $2);
  return highest;
end $$;

-- Refuses every token of one site, up to and including this generation.
create or replace function fenceline.fence(plan text, site text, generation bigint)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  floor fenceline.floors;
begin
  perform fenceline.begin_change(plan, site, generation);
  select * into floor from fenceline.floors f where f.plan = fence.plan and f.site = fence.site;
  if not floor.fenced and floor.generation > generation then
    raise 'the fence at generation % is late: % was unfenced at %', generation, site, floor.generation
      using errcode = 'FL004';
  end if;
  perform fenceline.raise_floor(floor, generation, true);
end $$;

-- Accepts this one token of this one site, and fences every other site.
create or replace function fenceline.unfence(plan text, site text, generation bigint)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  highest constant bigint := fenceline.begin_change(plan, site, generation);
  floor fenceline.floors;
begin
  if generation < highest then
    raise 'the unfence at generation % is late: plan % has reached %', generation, plan, highest
      using errcode = 'FL004';
  end if;
  for floor in select * from fenceline.floors f where f.plan = unfence.plan loop
    if floor.generation = generation and floor.fenced = (floor.site = site) then
      raise 'site % was % at generation %, so % needs a new one: fail over to it again', floor.site,
        case when floor.fenced then 'fenced' else 'unfenced' end, generation, site using errcode = 'FL004';
    end if;
  end loop;
  for floor in select * from fenceline.floors f where f.plan = unfence.plan loop
    perform fenceline.raise_floor(floor, generation, floor.site <> site);
  end loop;
end $$;

revoke all on function fenceline.raise_floor, fenceline.begin_change, fenceline.fence, fenceline.unfence
  from public;

commit;
