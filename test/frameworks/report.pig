-- Listening, summed up in four outputs. A row is a user, an artist, a number of plays and a title.
SET default_parallel 2;
-- With this rule, Pig would find each top three in memory instead.
SET pig.optimizer.rules.disabled 'NestedLimitOptimizer';
plays = LOAD '$IN' AS (user:int, artist:int, n:long, title:chararray);

-- These two share one job, and get a combiner.
users = FOREACH (GROUP plays BY user) GENERATE group, COUNT(plays), MAX(plays.n);
STORE users INTO '$OUT/users';
artists = FOREACH (GROUP plays BY artist) GENERATE group, SUM(plays.n);
STORE artists INTO '$OUT/artists';

-- A nested ORDER becomes a secondary sort.
top = FOREACH (GROUP plays BY user) {
  ranked = ORDER plays BY n DESC, artist, title;
  best = LIMIT ranked 3;
  GENERATE FLATTEN(best);
};
SPLIT top INTO loved IF n >= 950, liked OTHERWISE;
STORE loved INTO '$OUT/loved';
STORE liked INTO '$OUT/liked';
