-- A join with COUNT DISTINCT, and a window function that fills ORC partitions. The rows are those of report.pig.
SET mapreduce.job.reduces=2;
SET hive.auto.convert.join=false;
SET hive.exec.dynamic.partition.mode=nonstrict;
CREATE EXTERNAL TABLE plays (u INT, artist INT, n BIGINT, title STRING)
  ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' LOCATION '${IN}';
CREATE TABLE top (u INT, artist INT, n BIGINT) PARTITIONED BY (place INT) STORED AS ORC;
INSERT OVERWRITE TABLE top PARTITION (place)
  SELECT * FROM (SELECT u, artist, n, ROW_NUMBER() OVER (PARTITION BY u ORDER BY n DESC, artist) AS place FROM plays) t
  WHERE place <= 3;
INSERT OVERWRITE DIRECTORY '${OUT}/fans' ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'
  SELECT t.artist, t.place, SUM(p.n), COUNT(DISTINCT p.u) FROM top t JOIN plays p ON t.artist = p.artist AND t.u = p.u
  GROUP BY t.artist, t.place;
