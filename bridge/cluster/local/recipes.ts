import type { Family } from '../../hadoop/family.ts';
import { CLASSIC_RECIPE } from './classic.ts';
import type { LocalRecipe } from './recipe.ts';
import { YARN_RECIPE } from './yarn.ts';

const BY_FOLDER: Record<string, LocalRecipe> = { classic: CLASSIC_RECIPE, yarn: YARN_RECIPE };

export function recipeOf(family: Family): LocalRecipe {
  return BY_FOLDER[family.folder];
}
