/* What the core knows of each signal. Python reads this table too. */
#include "internal.h"

const sw_signal_facts sw_signal_table[SW_SIGNALS] = {
    [SW_STEERING_ANGLE] =
        {
            .name = "steering_angle",
            .kind = SW_ANALOG,
            .side = SW_STEERING_SIDE,
            .feature_version = 1,
            .least = -1500.0f,
            .most = 1500.0f,
            .jump = 10.0f,
            .slew = 500.0f,
            .may_rest = true,
            .longest_hold = 90.0f,
            .witnesses = {{SW_YAW_RATE, 1.5f, SW_PROPORTIONAL},
                          {SW_ACCEL_LAT, 1.0f, SW_CORRELATED}},
        },
    [SW_SPEED] =
        {
            .name = "speed",
            .kind = SW_ANALOG,
            .side = SW_PEDAL_SIDE,
            .feature_version = 1,
            .least = -50.0f,
            .most = 350.0f,
            .jump = 5.0f,
            .slew = 50.0f,
            .may_rest = true,
        },
    [SW_THROTTLE] =
        {
            .name = "throttle",
            .kind = SW_ANALOG,
            .side = SW_PEDAL_SIDE,
            .feature_version = 1,
            .least = -5.0f,
            .most = 105.0f,
            .jump = 30.0f,
            .slew = 1000.0f,
            .may_rest = true,
        },
    [SW_ACCEL_LONG] =
        {
            .name = "accel_long",
            .kind = SW_ANALOG,
            .side = SW_PEDAL_SIDE,
            .feature_version = 1,
            .least = -30.0f,
            .most = 30.0f,
            .jump = 5.0f,
            .slew = 50.0f,
            .witnesses = {{SW_SPEED, 20.0f, SW_UNRELATED}},
        },
    [SW_ACCEL_LAT] =
        {
            .name = "accel_lat",
            .kind = SW_ANALOG,
            .side = SW_STEERING_SIDE,
            .feature_version = 1,
            .least = -30.0f,
            .most = 30.0f,
            .jump = 5.0f,
            .slew = 50.0f,
            .longest_hold = 40.0f,
            .witnesses = {{SW_YAW_RATE, 3.0f, SW_PROPORTIONAL_TIMES_SPEED},
                          {SW_STEERING_ANGLE, 10.0f, SW_UNRELATED}},
        },
    [SW_YAW_RATE] =
        {
            .name = "yaw_rate",
            .kind = SW_ANALOG,
            .side = SW_STEERING_SIDE,
            .feature_version = 1,
            .least = -100.0f,
            .most = 100.0f,
            .jump = 5.0f,
            .slew = 150.0f,
            .longest_hold = 40.0f,
            .witnesses = {{SW_STEERING_ANGLE, 10.0f, SW_UNRELATED},
                          {SW_ACCEL_LAT, 1.5f, SW_UNRELATED}},
        },
    [SW_BRAKE] = {"brake", SW_SWITCH, SW_PEDAL_SIDE, .feature_version = 1},
    [SW_TURN_SIGNAL] = {"turn_signal", SW_SWITCH, SW_CONTEXT, .feature_version = 1},
    [SW_LANE_ASSIST] = {"lane_assist", SW_SWITCH, SW_CONTEXT, .feature_version = 1},
    [SW_CRUISE] = {"cruise", SW_SWITCH, SW_CONTEXT, .feature_version = 1},
    [SW_LANE_OFFSET] =
        {
            .name = "lane_offset",
            .kind = SW_ANALOG,
            .side = SW_STEERING_SIDE,
            .feature_version = 2,
            .least = -6.0f,
            .most = 6.0f,
            .jump = 0.5f,
            .slew = 3.0f,
            .longest_hold = 40.0f,
            .witnesses = {{SW_YAW_RATE, 3.0f, SW_UNRELATED}},
        },
};

const sw_signal_facts *sw_facts_of(sw_signal signal) {
    return (unsigned)signal < SW_SIGNALS ? &sw_signal_table[signal] : NULL;
}

const char *sw_signal_name(sw_signal signal) {
    const sw_signal_facts *facts = sw_facts_of(signal);
    return facts ? facts->name : "unknown";
}

uint32_t sw_signals_on(sw_side side) {
    uint32_t signals = 0;
    for (int signal = 0; signal < SW_SIGNALS; signal++)
        if (sw_signal_table[signal].side == side) signals |= SW_BIT(signal);
    return signals;
}
