#!/bin/sh
# Counts a web site's visits by office. Its argument is a new folder in HDFS to work in.
set -eu
cd "$(dirname "$0")"
work=${1:-visits}

mrbridge fs -put access.log "$work/log/access.log"

# A secondary sort. The key is the host and the time: the host alone chooses the reducer, and both decide the order.
mrbridge streaming \
  -D stream.num.map.output.key.fields=2 \
  -D mapred.text.key.partitioner.options=-k1,1 \
  -D mapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator \
  -D 'mapred.text.key.comparator.options=-k1,1 -k2,2n' \
  -files host_times.py,count_visits.py \
  -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner -numReduceTasks 2 \
  -input "$work/log" -output "$work/by-host" -mapper 'python3 host_times.py' -reducer 'python3 count_visits.py'

# A lookup join. The small table travels with the job, so only the result is shuffled.
mrbridge streaming -files join_offices.py,add_up.py,offices.csv -numReduceTasks 1 \
  -input "$work/by-host" -output "$work/by-office" \
  -mapper 'python3 join_offices.py' -combiner 'python3 add_up.py' -reducer 'python3 add_up.py'

mrbridge fs -cat "$work/by-office/part-*"
