//! fio's options and engines that are not modelled, by what becomes of them.

/// They concern the host alone: its processors, memory, files, scripts and reports.
pub const IGNORED: &str = "description comm thread threads nice prio prioclass priohint uid gid \
    cpumask cpus_allowed cpus_allowed_policy numa_cpu_nodes numa_mem_policy gpu_dev_id cuda_io \
    cgroup cgroup_nodelete cgroup_weight ioscheduler clocksource gtod_cpu gtod_reduce \
    job_start_clock_id mem iomem iomem_align mem_align lockmem hugepage-size thp \
    exec_prerun exec_postrun filetype unique_filename lockfile openfiles file_service_type \
    fallocate fadvise_hint invalidate overwrite pre_read unlink unlink_each_loop fill_device \
    fill_fs create_serialize create_fsync create_on_open allow_file_create allow_mounted_write \
    atomic iodepth_batch iodepth_batch_submit iodepth_batch_complete iodepth_batch_complete_min \
    iodepth_batch_complete_max hipri hipri_percentage fixedbufs registerfiles sqthread_poll \
    sqthread_poll_cpu nonvectored uncached nowait force_async userspace_reap libaio_vectored \
    cmd_type cdb_len readfua deac cmdprio_percentage cmdprio_class cmdprio cmdprio_hint \
    cmdprio_bssplit md_per_io_size pi_act pi_chk apptag apptag_mask spdk_conf spdk_json_conf \
    softrandommap allrandrepeat rwmixcycle thinktime_spin thinktime_blocks_type rate_min ratemin \
    rate_iops_min rate_cycle ratecycle max_latency latency_window latency_percentile latency_run \
    zero_buffers refill_buffers scramble_buffers buffer_pattern buffer_compress_percentage \
    buffer_compress_chunk dedupe_percentage dedupe_global dedupe_mode \
    dedupe_working_set_percentage do_verify verify_policy verifysort verifysort_nr \
    verify_interval verify_offset verify_pattern_interval verify_fatal verify_dump verify_async \
    verify_async_cpus verify_backlog verify_backlog_batch verify_state_load verify_state_save \
    verify_write_sequence verify_header_seed verify_mode experimental_verify trim_verify_zero \
    continue_on_error ignore_error error_dump exitall_on_error new_group group_reporting stats \
    per_job_logs write_iolog write_bw_log write_lat_log write_iops_log write_hist_log \
    block_error_percentiles bwavgtime iopsavgtime clat_percentiles lat_percentiles \
    slat_percentiles percentile_list significant_figures disk_util disable_lat disable_clat \
    disable_slat disable_bw disable_bw_measurement unified_rw_reporting unit_base \
    steadystate_duration ss_dur steadystate_ramp_time ss_ramp steadystate_check_interval \
    ss_interval flow_id flow_watermark flow_sleep";
pub const IGNORED_FAMILIES: [&str; 3] = ["log_", "xnvme_", "libblkio_"];

/// They would shape the work. Each is followed by any values with which it does nothing.
pub const REFUSED: &str = "zonemode=none zonesize=0 zonerange=0 zoneskip=0 zonecapacity=0 \
    max_open_zones=0 job_max_open_zones=0 read_beyond_wp=0 ignore_zone_limits=0 \
    zone_reset_threshold zone_reset_frequency recover_zbd_write_error=0 write_zone_remainder=0 \
    verify=0=none=null verify_pattern verify_only=0 trim_percentage=0 trim_backlog=0 \
    trim_backlog_batch=0 read_iolog read_iolog_chunked replay_no_stall replay_redirect \
    replay_scale replay_align replay_time_scale replay_skip merge_blktrace_file \
    merge_blktrace_scalars merge_blktrace_iters flow=0 percentage_random=100 \
    percentage_sequential=0 nrfiles=1 nr_files=1 opendir file_append=0 create_only=0 wait_for \
    exit_what=group serialize_overlap=0 num_range=1 bs_unaligned=0 blocksize_unaligned=0 \
    bs_is_seq_rand=0 sprandom=0 spr_num_regions spr_op spr_cs random_sequence_stride \
    write_barrier=0 sync_file_range end_syncfs=0 ramp_size=0 dp_scheme write_hint=none \
    stream_id=0 write_mode=write sg_write_mode=write read_mode=read thinkcycles=0 \
    thinktime_iotime=0 rate_ignore_thinktime=0 latency_target=0 steadystate ss profile";

pub const SYNCHRONOUS: &str = "sync psync vsync pvsync pvsync2 mmap splice sg";
pub const QUEUEING: &str = "libaio aio io_uring io_uring_cmd posixaio windowsaio solarisaio xnvme \
    libblkio spdk spdk_bdev null";

pub fn has(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| known == name)
}
