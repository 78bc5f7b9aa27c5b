#include "tests/support/own_game.h"

namespace netplay {
namespace {

class SeamMisuse : public OwnGameTest {
 protected:
  static std::string careless(const std::string& mistake) {
    return "--game ./libcareless.so --duration 2s --set game.mistake=" + mistake;
  }
  static void expect_refused_in_play(const std::string& mistake, const std::vector<std::string>& words) {
    EXPECT_EQ(expect_exit(3, careless(mistake), words).out, "");
    expect_exit(1, "check " + careless(mistake), words);
  }
};

TEST_F(SeamMisuse, TheGameIsSoundWithNoMistake) {
  expect_exit(0, careless("none"));
  EXPECT_EQ(expect_exit(0, "check " + careless("none")).err, "");
}

TEST_F(SeamMisuse, AShotThatCouldNotBeCompensatedIsRefused) {
  expect_refused_in_play("unflagged", {"env->shoot in apply_input", "NETPLAY_FIELD_SHOOTS"});
  expect_refused_in_play("shot_untriggered", {"env->shoot in apply_input", "NETPLAY_FIELD_SHOOTS"});
  expect_refused_in_play("shot_in_step", {"env->shoot in step at tick 0, seed 1", "only apply_input"});
  expect_refused_in_play("nan_shot", {"env->shoot", "finite"});
}

TEST_F(SeamMisuse, AnUndeclaredSettingIsNotReadAsZero) {
  expect_refused_in_play("setting_typo", {"env->setting in create_world", "'sped'", "did you mean speed"});
  expect_refused_in_play("number_as_text", {"no text_setting named 'speed'"});
  expect_exit(3, careless("setting_typo --repeat 2"), {"'sped'"});
}

TEST_F(SeamMisuse, ADefaultOutsideItsRangeIsRefused) { expect_exit(2, careless("fallback"), {"mass", "0 to 5"}); }

TEST_F(SeamMisuse, StateThatHangsOnAnEffectIsNamedAsSuch) {
  expect_exit(1, "check " + careless("effect_result"), {"what env->effect returns"});
}

TEST_F(SeamMisuse, NoSampleEffectOrInputIsDropped) {
  expect_refused_in_play("nan_sample", {"env->measure", "command_time is NaN"});
  expect_refused_in_play("metric_index", {"env->measure", "no metric 1"});
  expect_refused_in_play("effect_index", {"env->effect", "no effect 1"});
  expect_refused_in_play("effect_in_step", {"env->effect in step", "only apply_input"});
  expect_refused_in_play("none --players 16 --set bots.0.behavior=sprinter", {"bot sprinter set go to NaN"});
}

TEST_F(SeamMisuse, ASpecialNameNeedsItsTypeAndMayNotOverlap) {
  for (const std::string name :
       {"position_y", "position_z", "vertical_position", "velocity", "velocity_z", "vertical_velocity", "rotation"}) {
    expect_exit(2, careless("int_field --set game.special=" + name), {"field " + name, "make it a"});
  }
  expect_exit(2, careless("float_field --set game.special=position_y"), {"position already gives"});
  expect_exit(0, careless("float_field --set game.special=vertical_velocity"));
}

TEST_F(SeamMisuse, ANameIsDeclaredOnce) {
  expect_exit(2, careless("two_settings"), {"setting Speed", "twice"});
  expect_exit(2, careless("two_effects"), {"effect bang", "twice"});
  expect_exit(2, careless("two_metrics"), {"metric command_time", "twice"});
  expect_exit(2, careless("two_bots"), {"bot sprinter", "twice"});
}

TEST_F(SeamMisuse, WhatTheHeaderDoesNotDefineIsRefused) {
  expect_exit(2, careless("unit"), {"setting mass", "9 is not a unit"});
  expect_exit(2, careless("input_flag"), {"input duck", "0x10"});
  expect_exit(2, careless("field_flag"), {"field armed", "0x1"});
  expect_exit(2, careless("kind_flag"), {"kind door", "0x4"});
  expect_exit(2, careless("radius"), {"kind door", "hit_radius"});
}

TEST_F(SeamMisuse, TheLimitOfEntitiesIsForAllKindsTogether) {
  expect_exit(2, careless("crowd"), {"100002 entities", "limit of 100000"});
}

}  // namespace
}  // namespace netplay
