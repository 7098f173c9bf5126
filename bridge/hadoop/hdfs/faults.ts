import type { IncomingMessage } from 'node:http';
import { BridgeError } from '../../base/errors.ts';
import { StandbyError } from '../failover.ts';
import { needsKerberos } from '../master.ts';
import { wantsKerberos } from '../web-login.ts';

export function deniesAccess(text: string): boolean {
  return /AccessControlException|Permission denied/.test(text);
}

/** What a WebHDFS server's complaint means. A BridgeError is final, and any other is worth another try. */
export function faultIn(response: IncomingMessage, text: string): Error {
  const complaint = /"message":"(.*?)(?:\\n|(?<!\\)")/.exec(text)?.[1] ?? `HTTP status ${response.statusCode}`;
  if (/StandbyException/.test(text)) return new StandbyError('no NameNode is active');
  // One that takes over is still reading its edit log, and says this of tokens that it has not come to yet.
  if (/RetriableException/.test(text)) return new Error(`the NameNode is not ready: ${complaint}`);
  if (/FileNotFoundException|does not exist/.test(text)) return new BridgeError('NOT_FOUND', 'it does not exist.');
  if (/QuotaExceeded|quota of .* is exceeded/.test(text)) {
    return new BridgeError('DISK_FULL', `${complaint}. Free some space, or raise the quota.`);
  }
  if (/not allowed to impersonate|Unauthorized connection for super-user/.test(text)) {
    return new BridgeError(
      'REFUSED',
      `${complaint}. Make the user who logs in a proxy user of HDFS, or its superuser.`,
    );
  }
  if (wantsKerberos(response)) return needsKerberos('It');
  if (/InvalidToken/.test(text)) {
    return new BridgeError('REFUSED', "the job's delegation token has expired or was cancelled. Run the job again.");
  }
  if (deniesAccess(text) || response.statusCode === 401) {
    return new BridgeError('REFUSED', `${complaint}. Set mrbridge.hdfs.directory to a place that this user may write.`);
  }
  if (/user\.name|does not belong to the domain/.test(text)) {
    return new BridgeError('REFUSED', `${complaint}. Widen dfs.webhdfs.user.provider.user.pattern on the cluster.`);
  }
  return new Error(complaint);
}
